// Package journal keeps the file of something that a server must not forget: a whole that is replaced
// in one step, and changes that are added to its end. It knows nothing of what the bytes mean.
package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// Folder returns where a run's journals of some kind go by default: in a run folder, or beside a policy file.
func Folder(run, kind string) string {
	if info, err := os.Stat(run); err == nil && info.IsDir() {
		return filepath.Join(run, kind)
	}
	if dir := filepath.Dir(run); filepath.Base(run) == runfolder.Policy && runfolder.Exists(dir) {
		return filepath.Join(dir, kind)
	}
	return run + "." + kind
}

// Path returns that of a client's name. It does not depend on what a file system makes of the name.
func Path(dir, name, extension string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(dir, fmt.Sprintf("%x.%s", sum[:16], extension))
}

// ErrLocked is the error of a file that is in use.
var ErrLocked = errors.New("another program has it open")

// A File is a journal that no other program has while this one does. What it is given is on the disk when a call returns.
type File struct {
	path string
	lock *flock.Flock
	end  *os.File // nil until the whole is next written
}

// Open locks a journal, which need not exist yet, and makes its folder.
func Open(path string) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f := &File{path: path, lock: flock.New(path + ".lock")}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrLocked
	}
	// Whoever had the lock may have removed its file, and then this is a lock on nothing.
	held, errHeld := f.lock.Stat()
	named, errNamed := os.Stat(f.lock.Path())
	if errHeld != nil || errNamed != nil || !os.SameFile(held, named) {
		_ = f.lock.Close()
		return nil, ErrLocked
	}
	return f, nil
}

// Name is the file's path.
func (f *File) Name() string { return f.path }

// Read returns the file, whose last change a crash may have cut off, and whether there is one.
func (f *File) Read() (data []byte, found bool, err error) {
	data, err = os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return data, true, err
}

// Replace writes the whole afresh.
func (f *File) Replace(whole []byte) error {
	f.closeEnd()
	if err := atomicfile.Write(f.path, whole, 0o666); err != nil {
		return err
	}
	end, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	f.end = end
	return nil
}

// CanAppend reports whether the file's end is sound: this program wrote the whole, and nothing has failed since.
func (f *File) CanAppend() bool { return f.end != nil }

// Append adds a change, if CanAppend.
func (f *File) Append(change []byte) error {
	_, err := f.end.Write(change)
	if err == nil {
		err = f.end.Sync()
	}
	if err != nil {
		f.closeEnd()
	}
	return err
}

func (f *File) closeEnd() {
	if f.end != nil {
		_ = f.end.Close() // all that it was given has been synced
		f.end = nil
	}
}

// Remove deletes the file, if there is one.
func (f *File) Remove() error {
	f.closeEnd()
	if err := os.Remove(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Close lets another program have the journal.
func (f *File) Close() {
	f.closeEnd()
	_ = os.Remove(f.lock.Path()) // it is empty, and does no harm if it stays
	_ = f.lock.Close()
}
