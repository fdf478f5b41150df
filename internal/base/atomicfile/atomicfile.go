// Package atomicfile replaces files so that a crash or a full disk leaves the old
// contents or the new, and never a mixture.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/base/disk"
)

// Draft is where Write prepares a file. The name is always the same, so what a
// killed writer leaves there goes when the file is next written.
func Draft(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft")
}

// Write replaces a file in one step. It must be the file's only writer.
func Write(path string, data []byte, mode os.FileMode) error {
	draft, err := os.OpenFile(Draft(path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err == nil {
		_, err = draft.Write(data)
		if err = cmp.Or(err, draft.Sync(), draft.Close()); err == nil {
			return disk.Rename(draft.Name(), path)
		}
		_ = os.Remove(draft.Name())
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // without the draft's name
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
