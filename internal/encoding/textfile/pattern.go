package textfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Expand returns what a pattern such as vm-*.csv matches, in order and without hidden files.
// A Unix shell has done that already, but those of Windows leave it to the program.
// A path that exists, or is no pattern, stands for itself.
func Expand(path string) ([]string, error) {
	if _, err := os.Lstat(path); err == nil || !strings.ContainsAny(path, "*?[") {
		return []string{path}, nil
	}
	pattern := path
	dir, name := filepath.Split(path)
	if _, err := os.Stat(cmp.Or(dir, ".")); err == nil { // then a bracket in its name is only a bracket
		pattern = strings.ReplaceAll(dir, "[", "[[]") + name
	}
	matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	if !strings.HasPrefix(name, ".") {
		matches = slices.DeleteFunc(matches, func(match string) bool { return strings.HasPrefix(filepath.Base(match), ".") })
	}
	switch {
	case len(matches) > 0:
		return matches, nil
	case strings.ContainsAny(path, "*?"):
		return nil, fmt.Errorf("%s: no file matches this pattern", path)
	}
	return []string{path}, nil
}

// ExpandAll is Expand for each of some paths.
func ExpandAll(paths []string) (all []string, _ error) {
	for _, path := range paths {
		matches, err := Expand(path)
		if err != nil {
			return nil, err
		}
		all = append(all, matches...)
	}
	return all, nil
}
