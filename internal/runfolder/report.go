package runfolder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// The files that show a run. Nothing depends on them, and "policy report" does without either.
const (
	Report  = "report.html"
	Results = "results" // the table and the pictures, so that a page needs no second evaluation
)

// InputsHash returns a short hash of the contents of a run's inputs, or "" if it has none.
func InputsHash(dir string) (string, error) {
	source, hash, found := os.DirFS(dir), sha256.New(), false
	err := fs.WalkDir(source, Inputs, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(source, name)
		fmt.Fprintln(hash, len(text))
		hash.Write(text)
		found = true
		return err
	})
	if !found && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return "", nil
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil)), err
}
