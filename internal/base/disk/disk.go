// Package disk does what differs between systems about files: renaming one that
// is in use, telling a full disk, and keeping a folder from other users.
package disk

import (
	"errors"
	"os"
	"slices"
	"time"
)

// Rename is os.Rename, but it waits some seconds for a file that another program has open.
// On Windows such a file cannot be renamed or replaced, and virus scanners and indexers open every new one.
func Rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) }, inUse, time.Sleep)
}

// retry does something again while it fails with one of some errors, for about eight seconds in all.
func retry(do func() error, passing []error, sleep func(time.Duration)) error {
	const attempts = 14
	err := do()
	for i := 0; i < attempts-1 && isAny(err, passing); i++ {
		sleep(time.Millisecond << i)
		err = do()
	}
	return err
}

// IsFull reports whether an error comes of a full disk, or of a quota that is used up.
func IsFull(err error) bool { return isAny(err, full) }

func isAny(err error, targets []error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
