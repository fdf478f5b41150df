package config

import (
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/input"
	"github.com/troupe/troupe/internal/runfolder"
)

// This file has all that lets a run stored by an earlier release mean what it meant.
//
// A run's config lists every setting that has a default, so changing a default needs
// nothing here. Nor does a new setting whose default is what runs did before. For any
// other new setting, add a line to [added]. For a file that used to be accepted and is
// now refused or read another way, ask [File.StoredBefore] where it is read. The first
// such change after a release raises [format].

// format is the version of the files that Record writes.
const format = 2

// An addition is a setting whose default is not what runs did before it existed.
type addition struct {
	format int    // the first that has the setting
	key    string // the flag's name
	value  string // which does what earlier formats did
	with   string // a key that the config must have, such as the file that the setting is about, or ""
}

// added applies to every task that has the flag.
var added = []addition{
	{format: 2, key: "gaps", value: "lost", with: "trace"},
	{format: 2, key: "gaps", value: "lost", with: "data"},
}

// Migrate gives a config of an earlier format the settings that it took for granted,
// as far as they are among some flags. A file that names no format is of today's.
func (c *Config) Migrate(flags []*kong.Flag) {
	for _, a := range added {
		predates := c.Format != 0 && c.Format < a.format
		applies := a.with == "" || c.find(a.with) != nil
		known := slices.ContainsFunc(flags, func(flag *kong.Flag) bool { return flag.Name == a.key })
		if predates && applies && known && c.find(a.key) == nil {
			c.entries = append(c.entries, entry{written: a.key, key: a.key, values: []string{a.value}})
		}
	}
}

// StoredBefore reports whether the file is the input of a run whose config has a format
// below the given one. Such a file must be read as it was when the run began.
func (f File) StoredBefore(format int) bool { return f.Format != 0 && f.Format < format }

// MarkStored tells the files that a run's config has given to some flags of its format.
func (c *Config) MarkStored(ctx *kong.Context) {
	for _, step := range ctx.Path {
		if step.Flag == nil || !step.Resolved || c.find(step.Flag.Name) == nil {
			continue
		}
		switch target := step.Flag.Target.Addr().Interface().(type) {
		case *File:
			target.Format = c.Format
		case *Files:
			for i := range *target {
				(*target)[i].Format = c.Format
			}
		}
	}
}

// ReadStored reads a file of a run folder, whose name has slashes.
func ReadStored(run, name string) (File, error) {
	c, err := Load(filepath.Join(run, runfolder.Config))
	if err != nil {
		return File{}, err
	}
	file := File{Path: filepath.Join(run, filepath.FromSlash(name)), Format: c.Format}
	file.Text, err = input.Read(file.Path)
	return file, err
}
