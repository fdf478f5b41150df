package runfolder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Rehearsal returns a folder that writes nothing. Its Write returns an error
// if it would replace a file with a different one.
func Rehearsal(dir string) *Folder { return &Folder{Dir: dir, rehearsal: true} }

// holds reports whether a file has just some bytes.
func holds(path string, data []byte) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != int64(len(data)) {
		return false
	}
	stored, err := os.ReadFile(path)
	return err == nil && bytes.Equal(stored, data)
}

func requireAbsent(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%s is not what the run's settings and inputs now give, so it or they have changed: undo that, or start a new run", path)
}
