package runfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/store/policyfile"
)

// PolicyBytes reads the policy file of a run folder, or one on its own.
func PolicyBytes(run string) (path string, data []byte, err error) {
	path = run
	if info, err := os.Stat(run); err != nil {
		return "", nil, fmt.Errorf("%s: %w", run, errors.Unwrap(err))
	} else if info.IsDir() {
		path = filepath.Join(run, Policy)
	}
	if data, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(Require(run), fmt.Errorf("%s has no policy yet: finish its training with \"learner resume\"", run))
	}
	return path, data, err
}

// ReadPolicy decodes what PolicyBytes reads.
func ReadPolicy(run string) (*policyfile.File, error) {
	path, data, err := PolicyBytes(run)
	if err != nil {
		return nil, err
	}
	file, err := policyfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}
