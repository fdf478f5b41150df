package learner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// CheckStored returns an error if Train would refuse the checkpoint in a job's folder as
// another's or a later release's. It writes nothing, so all of a run's jobs can be
// checked before the first goes on.
func CheckStored(dir string, owner Owner) error {
	var damaged error
	for _, name := range []string{checkpointFile, checkpointFile + previous} {
		path := filepath.Join(dir, name)
		c, err := readCheckpoint(path)
		if err == nil {
			err = c.belongsTo(owner)
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, os.ErrNotExist):
		case !errors.Is(err, errDamaged):
			return fmt.Errorf("%s: %w", path, err)
		case damaged == nil:
			damaged = beyondRepair(fmt.Errorf("%s: %w", path, err), dir)
		}
	}
	return damaged
}

// CheckSuits returns an error if Train would refuse the checkpoint in a job's folder as that of
// another plan or model. It writes nothing. Any other fault is left for CheckStored and Train.
func CheckSuits(dir string, plan Plan, state any) error {
	path := filepath.Join(dir, checkpointFile)
	c, err := readCheckpoint(path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to compare
	}
	if err := c.suits(plan, state); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// suits returns an error unless a job with that plan, and a new state like that, can go on from the checkpoint.
func (c *checkpoint) suits(plan Plan, state any) error {
	if err := c.fits(plan); err != nil || c.Owner != nil {
		return err
	}
	return checkSizes(c.State, state)
}

// Format1Hash returns the hash of its job that the last good checkpoint in a folder
// has in place of an owner, or nil if there is no such checkpoint of format 1.
func Format1Hash(dir string) []byte {
	for _, name := range []string{checkpointFile, checkpointFile + previous} {
		c, err := readCheckpoint(filepath.Join(dir, name))
		if err == nil {
			return c.Format1Hash
		}
	}
	return nil
}

// CaughtUp reports whether a job's folder has a checkpoint of the last round in its record.
func CaughtUp(dir string) bool {
	c, err := readCheckpoint(filepath.Join(dir, checkpointFile))
	if err != nil {
		return false
	}
	metrics, err := os.Stat(filepath.Join(dir, metricsFile))
	return err == nil && metrics.Size() == c.MetricsBytes
}

func readCheckpoint(path string) (*checkpoint, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeCheckpoint(file)
}

func beyondRepair(cause error, dir string) error {
	return fmt.Errorf("%w, and there is no good one before it: delete %s* to train again from the start", cause, filepath.Join(dir, checkpointFile))
}

// errOtherSize is for a job of format 1 whose hash cannot be worked out again.
var errOtherSize = errors.New("the checkpoint holds a model of another size than the settings and inputs now give")

// checkSizes returns an error if an encoded state has a tensor of another length than a new state's.
func checkSizes(stored []byte, fresh any) error {
	var old, current any
	if errors.Join(codec.Unmarshal(stored, &old), codec.Unmarshal(codec.Marshal(fresh), &current)) != nil {
		return nil //nolint:nilerr // a state with keys that are not text cannot be compared in this way
	}
	if !sameSizes(old, current) {
		return errOtherSize
	}
	return nil
}

// sameSizes passes over what either lacks, and tensors that begin empty.
func sameSizes(stored, fresh any) bool {
	switch fresh := fresh.(type) {
	case []byte:
		tensor, _ := stored.([]byte)
		return len(fresh) == 0 || len(tensor) == 0 || len(tensor) == len(fresh)
	case []any:
		items, _ := stored.([]any)
		for i := range min(len(items), len(fresh)) {
			if !sameSizes(items[i], fresh[i]) {
				return false
			}
		}
	case map[string]any:
		fields, _ := stored.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(fresh)), func(name string) bool { return !sameSizes(fields[name], fresh[name]) })
	}
	return true
}
