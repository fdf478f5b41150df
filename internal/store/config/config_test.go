package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimitsOfAFile(t *testing.T) {
	long := "seed: 1 #" + strings.Repeat("x", maxBytes-len("seed: 1 #"))
	var many strings.Builder
	for i := range maxKeys {
		fmt.Fprintf(&many, "key%d: 1\n", i)
	}
	for full, want := range map[string]string{long: "at most 16 MiB", many.String(): "at most 1000 keys"} {
		if _, err := Parse("config.yaml", []byte(full)); err != nil {
			t.Error(err)
		}
		if _, err := Parse("config.yaml", []byte(full+"more: 1")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
