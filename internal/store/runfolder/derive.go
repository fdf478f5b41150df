package runfolder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/store/policyfile"
)

// derived marks a folder whose policy was made from another run's, and so has no
// training to continue.
const derived = "derived"

// Derive makes a run folder with another's config and inputs, and a new policy.
func Derive(from, dir string, policy *policyfile.File) error {
	files, err := ReadInputs(from)
	if err != nil {
		return err
	}
	files[Policy] = policy.Encode()
	files[derived] = nil
	if identity, err := os.ReadFile(filepath.Join(from, Identity)); err == nil {
		files[Identity] = identity
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	config, err := os.ReadFile(filepath.Join(from, Config))
	if err != nil {
		return err
	}
	f, err := Create(dir, "", config, files)
	if err == nil {
		f.Close()
	}
	return err
}
