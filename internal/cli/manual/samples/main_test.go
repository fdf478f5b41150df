package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheShippedFilesAreThoseThatItWrites(t *testing.T) {
	for name, want := range files() {
		got, err := os.ReadFile(filepath.Join("../../../../examples/data", name))
		if err != nil {
			t.Fatal(err)
		}
		if string(got) != want {
			t.Errorf("%s differs: run go generate ./internal/cli/manual/...", name)
		}
	}
}
