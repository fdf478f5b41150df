package runfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// ReadInputs returns a run's inputs, by their paths from its folder.
func ReadInputs(dir string) (map[string][]byte, error) {
	source := os.DirFS(dir)
	inputs := map[string][]byte{}
	err := fs.WalkDir(source, Inputs, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		inputs[name], err = fs.ReadFile(source, name)
		return err
	})
	if err != nil && (len(inputs) > 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return inputs, nil
}

// InputsHash returns a short hash of the contents of some inputs, or "" if there are none.
// Stored reports are compared with it, so it must not change.
func InputsHash(inputs map[string][]byte) string {
	if len(inputs) == 0 {
		return ""
	}
	asWalked := func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) }
	hash := sha256.New()
	for _, name := range slices.SortedFunc(maps.Keys(inputs), asWalked) {
		fmt.Fprintln(hash, len(inputs[name]))
		hash.Write(inputs[name])
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
