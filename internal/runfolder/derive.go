package runfolder

import (
	"errors"
	"io/fs"
	"os"

	"github.com/troupe/troupe/internal/policyfile"
)

// derived marks a folder whose policy was made from another run's, and so has no
// training to continue.
const derived = "derived"

// Derive makes a run folder with another's config and inputs, and a new policy.
func Derive(from, dir string, policy *policyfile.File) error {
	source, files := os.DirFS(from), map[string][]byte{Policy: policy.Encode(), derived: nil}
	err := fs.WalkDir(source, Inputs, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(source, name)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	config, err := fs.ReadFile(source, Config)
	if err != nil {
		return err
	}
	f, err := Create(dir, "", config, files)
	if err == nil {
		f.Close()
	}
	return err
}
