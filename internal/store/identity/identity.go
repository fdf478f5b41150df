// Package identity says which run a folder holds, by the text of its settings and the
// bytes of its inputs. It knows nothing of a task's types or defaults, so a run stays
// the same run in every later release.
package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// format is the version of the file runfolder.Identity.
const format = 1

// An Identity is what a run was started with.
type Identity struct {
	Format       int               `json:"format"`
	ConfigFormat int               `json:"config_format"`
	Task         string            `json:"task"`
	Settings     map[string]string `json:"settings"`
	Inputs       map[string]string `json:"inputs"`              // each file's SHA-256, by its path from the folder
	Simulator    map[string]string `json:"simulator,omitempty"` // what a simulator that is a program said of itself
}

// Of returns the identity of a config and its inputs, which are by their paths from its folder.
func Of(c *config.Config, inputs map[string][]byte) *Identity {
	id := &Identity{Format: format, ConfigFormat: c.Format, Task: c.Task, Settings: c.Settings(), Inputs: map[string]string{}}
	for name, text := range inputs {
		if !isLitter(name, id.Settings) {
			id.Inputs[name] = fmt.Sprintf("%x", sha256.Sum256(text))
		}
	}
	return id
}

// Read returns the identity that a folder keeps, or nil if it has none, as the first release's do not.
func Read(dir string) (*Identity, error) {
	path := filepath.Join(dir, runfolder.Identity)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	id := new(Identity)
	err = json.Unmarshal(text, id)
	switch {
	case id.Format > format:
		return nil, fmt.Errorf("a later release wrote %s: upgrade Troupe", path)
	case err != nil || id.Format != format || id.Task == "":
		return nil, fmt.Errorf("%s is damaged: restore it, or delete it to have it made again from the folder", path)
	}
	return id, nil
}

// Encode returns the text of the file.
func (id *Identity) Encode() []byte {
	text, _ := json.MarshalIndent(id, "", "  ") // which strings and numbers cannot make fail
	return append(text, '\n')
}

// Sum returns the hash that the run's checkpoints carry. Checkpoints are stored, so it must never change.
func (id *Identity) Sum() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %x\n", id.ConfigFormat, id.Task)
	for _, part := range []map[string]string{id.Settings, id.Inputs} {
		for _, key := range keysOf(part) {
			fmt.Fprintf(hash, "%x %x\n", key, part[key])
		}
		fmt.Fprintln(hash)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// CheckSimulator returns an error unless a simulator says of itself all that the run's did.
func (id *Identity) CheckSimulator(facts map[string]string) error {
	for _, key := range keysOf(id.Simulator) {
		if facts[key] != id.Simulator[key] {
			return fmt.Errorf("the run was started on a simulator whose %q is %.80s, and this one's is %.80s",
				key, cmp.Or(id.Simulator[key], "empty"), cmp.Or(facts[key], "empty"))
		}
	}
	return nil
}
