package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPatternsAreExpandedAsAShellWould(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"vm-2.csv", "vm-1.csv", "._vm-1.csv", "vm-[1].csv", "old [2]/a.csv", "old [2]/b.txt"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"*.csv":         "vm-1.csv|vm-2.csv|vm-[1].csv",
		"vm-?.csv":      "vm-1.csv|vm-2.csv",
		"vm-[1].csv":    "vm-[1].csv",
		"vm-[23].csv":   "vm-2.csv",
		"old [2]/*.csv": "old [2]/a.csv",
		"*/*.txt":       "old [2]/b.txt",
		"absent[.csv":   "absent[.csv",
		"-":             "-",
		"db-*.csv":      "db-*.csv: no file matches this pattern",
	} {
		paths, err := Expand(pattern)
		got := filepath.ToSlash(strings.Join(paths, "|"))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", pattern, got, want)
		}
	}
}
