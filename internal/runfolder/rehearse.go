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

func requireSame(path string, data []byte) error {
	stored, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !bytes.Equal(stored, data):
		return fmt.Errorf("%s is not what the run's settings and inputs now give, so it or they have changed: undo that, or start a new run", path)
	}
	return err
}
