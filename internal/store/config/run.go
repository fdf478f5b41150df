package config

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// LoadRun reads the config of a run folder. The files that it gives to flags know its format.
func LoadRun(dir string) (*Config, error) {
	if err := runfolder.Require(dir); err != nil {
		return nil, err
	}
	c, err := Load(filepath.Join(dir, runfolder.Config))
	if err != nil {
		return nil, err
	}
	c.stored = true
	return c, nil
}

// ReadStored reads a file of a run folder, whose name has slashes.
func ReadStored(run, name string) (File, error) {
	c, err := LoadRun(run)
	if err != nil {
		return File{}, err
	}
	file := File{Path: filepath.Join(run, filepath.FromSlash(name)), Format: c.Format}
	file.Text, err = textfile.Read(file.Path)
	return file, err
}

// Settings returns each key's value as the command line would give it.
func (c *Config) Settings() map[string]string {
	settings := map[string]string{}
	for _, e := range c.entries {
		settings[e.key] = e.text()
	}
	return settings
}

// With returns a config in the same place that has other settings, in the form that Settings returns.
func (c *Config) With(settings map[string]string) *Config {
	other := *c
	other.entries = nil
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		e := entry{written: key, key: key, values: []string{settings[key]}}
		if own := c.find(key); own != nil && own.text() == settings[key] {
			e = *own // which may be a list of files
		}
		other.entries = append(other.entries, e)
	}
	return &other
}
