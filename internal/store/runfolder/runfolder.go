// Package runfolder makes and opens the folder that holds a run. The folder can
// be moved, and needs nothing outside it. A run never overwrites another.
package runfolder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/base/disk"
)

// The files of a run folder, beside those that package learner writes.
const (
	Config   = "config.yaml"
	Policy   = "policy.safetensors"
	Identity = "identity.json" // what the run was started with
	Inputs   = "inputs"        // a folder, with one for each flag that names files
	Keys     = "keys"          // a folder, which may be there before the run starts
	Site     = "site.json"     // only in the folder of a federation's site
	Calls    = "calls"         // the results of tuning and evaluation so far, until the run is finished
	idFile   = "id"
	lock     = ".lock"
)

// A Folder is a run folder that this process alone may write to.
type Folder struct {
	Dir       string
	Identity  string // the hash of the run's settings and inputs, which its checkpoints carry
	lock      *flock.Flock
	rehearsal bool
	private   bool // its files are for their owner alone
}

// Exists reports whether dir holds a run.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, Config))
	return err == nil
}

// harmless is what a folder may hold before its run: keys, and what a new volume comes with.
var harmless = []string{Keys, "lost+found"}

// beforeConfig is what Create writes before the config.
var beforeConfig = []string{Inputs, Identity, Site}

// Vacant returns an error unless a new run may use dir. What a run leaves if it
// is killed before it has written its config is in nobody's way.
func Vacant(dir string) error {
	entries, err := os.ReadDir(dir)
	abandoned := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lock })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot use %s as a run folder: %w", dir, errors.Unwrap(err))
	case Exists(dir):
		return fmt.Errorf("%s already holds a run: choose another --out, or continue it with \"learner resume\"", dir)
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !slices.Contains(harmless, e.Name()) && (!abandoned || !slices.Contains(beforeConfig, e.Name()) && e.Name()[0] != '.')
	}):
		return fmt.Errorf("%s is not empty: choose another --out", dir)
	}
	return nil
}

// Create makes a run folder with a config and its inputs: dir, or if that is
// empty a new one under runs/.
func Create(dir, task string, config []byte, files map[string][]byte) (_ *Folder, err error) {
	if dir == "" {
		dir, err = unique(filepath.Join("runs", task+time.Now().Format("-20060102-150405")))
	} else if err = Vacant(dir); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, err
	}
	return fill(dir, false, config, files)
}

// CreateSite is Create for a federation's site. Its folder holds its rows, so only the owner may read it.
func CreateSite(dir string, config []byte, files map[string][]byte) (*Folder, error) {
	if err := Vacant(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return fill(dir, true, config, files)
}

func fill(dir string, private bool, config []byte, files map[string][]byte) (*Folder, error) {
	f, err := hold(dir, private)
	if err != nil {
		return nil, err
	}
	err = Vacant(dir) // again, now that no other learner can slip in
	for name, text := range files {
		if err == nil {
			err = f.Write(name, text)
		}
	}
	if err == nil {
		err = f.Write(Config, config) // last, since it is what makes the folder a run
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func unique(base string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(base), 0o777); err != nil {
		return "", err
	}
	for dir, n := base, 2; ; dir, n = fmt.Sprint(base, "-", n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// Open takes hold of an existing run, a learner's or a site's, to continue it.
func Open(dir string, site bool) (*Folder, error) {
	if err := Resumable(dir, site); err != nil {
		return nil, err
	}
	return hold(dir, site)
}

// Resumable returns an error unless dir holds a run that a learner, or else a site, can continue.
func Resumable(dir string, site bool) error {
	if err := Require(dir); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, derived)); err == nil {
		return fmt.Errorf("%s holds a policy that was made from another run's, and has no training to continue", dir)
	}
	if _, err := os.Stat(filepath.Join(dir, Site)); err == nil && !site {
		return fmt.Errorf("%s is a site's folder: continue it with the actor command that made it, while the learner runs or is resumed in its own folder", dir)
	} else if err != nil && site {
		return fmt.Errorf("%s already holds a learner's run: choose another --out", dir)
	}
	return nil
}

// Stages returns the folders in which a run may have trained, from its own, which is "".
func Stages(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	stages := []string{""}
	for _, entry := range entries {
		if entry.IsDir() && !slices.Contains(harmless, entry.Name()) && !Exists(filepath.Join(dir, entry.Name())) {
			stages = append(stages, entry.Name())
		}
	}
	return stages, err
}

// Require returns an error unless dir holds a run.
func Require(dir string) error {
	if !Exists(dir) {
		return fmt.Errorf("%s is not a run folder: it has no %s", dir, Config)
	}
	return nil
}

func hold(dir string, private bool) (*Folder, error) {
	if private {
		if err := conceal(dir); err != nil {
			return nil, fmt.Errorf("cannot keep %s from other users: %w; choose as --out a folder that you own", dir, err)
		}
	}
	f := &Folder{Dir: dir, private: private, lock: flock.New(filepath.Join(dir, lock))}
	if held, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another learner is using %s", dir)
	}
	return f, nil
}

// conceal takes from all but the owner their rights to a folder, and to what a site has written there.
func conceal(dir string) error {
	if err := disk.Restrict(dir); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if slices.Contains(harmless, name) && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(dir, name), info.Mode()&0o700)
	})
}

// ID returns a random word that stays the run's own through resumes and moves.
func (f *Folder) ID() (string, error) {
	id, err := os.ReadFile(filepath.Join(f.Dir, idFile))
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = f.Write(idFile, id)
	}
	return string(id), err
}

// Close lets go of the folder.
func (f *Folder) Close() { _ = f.lock.Close() }

// Write replaces a file in one step, unless it already has those bytes.
func (f *Folder) Write(name string, data []byte) error {
	path := filepath.Join(f.Dir, filepath.FromSlash(name))
	if holds(path, data) {
		return nil
	}
	if f.rehearsal {
		return requireAbsent(path)
	}
	rights := fs.ModePerm
	if f.private {
		rights = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), rights); err != nil {
		return err
	}
	return atomicfile.Write(path, data, rights&^0o111)
}
