package main

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// .dockerignore lets through only what it lists, and no image is built in the tests.
func TestTheImageGetsEveryEmbeddedFile(t *testing.T) {
	ignore, err := os.ReadFile("../../.dockerignore")
	if err != nil {
		t.Fatal(err)
	}
	embedded, err := run("../..", nil, "go", "list", "-deps", "-f",
		`{{if and .Module .Module.Main}}{{range .EmbedFiles}}{{slice $.ImportPath (len $.Module.Path)}}/{{.}} {{end}}{{end}}`, "./cmd/...")
	if err != nil || embedded == "" {
		t.Fatal(err)
	}
	for file := range strings.FieldsSeq(embedded) {
		if !slices.ContainsFunc(strings.Fields(string(ignore)), func(line string) bool {
			matches, _ := path.Match(line, "!"+file[1:])
			return matches
		}) {
			t.Errorf("the image cannot be built: add !%s to .dockerignore", file[1:])
		}
	}
}
