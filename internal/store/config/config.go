// Package config makes a YAML file stand for flags. Each key is a flag's name,
// so there is one definition of every setting: its field, with its kong tags.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/troupe/troupe/internal/base/suggest"
	"github.com/troupe/troupe/internal/encoding/textfile"
)

// These keys are not flags.
const (
	formatKey = "format"
	taskKey   = "task"
)

// localTag marks a flag that no file may set, and that Record leaves out.
const localTag = "local"

// The limits of a file. A run's own lists each of its inputs.
const (
	maxBytes = 16 << 20
	maxKeys  = 1000
)

// A Config is a file of settings. It is a kong.Resolver.
type Config struct {
	Task    string // empty unless the file names one
	Format  int    // 0 unless the file names one, as a run's does
	path    string
	stored  bool // whether it is being read as a run's own
	entries []entry
}

type entry struct {
	written, key string // as in the file, and as a flag's name
	line         int
	values       []string
	list         bool
}

// Load reads a file. Paths in it are relative to its folder.
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads the text of the file at path.
func Parse(path string, text []byte) (*Config, error) {
	c := &Config{path: path}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s: a config file may hold at most %d MiB", textfile.Name(path), maxBytes>>20)
	}
	root, err := document(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", textfile.Name(path), strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(root) > 2*maxKeys {
		return nil, fmt.Errorf("%s: a config file may hold at most %d keys", textfile.Name(path), maxKeys)
	}
	for pair := range slices.Chunk(root, 2) {
		if err := c.add(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	if e := c.take(formatKey); e != nil {
		c.Format, err = strconv.Atoi(e.text())
		if err != nil || c.Format < 1 || c.Format > format {
			return nil, c.errorf(e, "the file has format %q and this release reads formats 1 to %d", e.text(), format)
		}
	}
	if e := c.take(taskKey); e != nil {
		c.Task = e.text()
	}
	return c, nil
}

// document returns the keys and values of the one mapping in some YAML, in turn.
func document(text []byte) (pairs []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			return nil, err
		}
		if root := doc.Content[0]; root.Kind == yaml.MappingNode && pairs == nil {
			pairs = root.Content
		} else if root.Tag != "!!null" {
			return nil, fmt.Errorf("line %d: expected one set of lines such as \"seed: 1\"", root.Line)
		}
	}
}

func (c *Config) add(key, value *yaml.Node) error {
	e := entry{written: key.Value, key: strings.ToLower(strings.ReplaceAll(key.Value, "_", "-")), line: key.Line}
	if first := c.find(e.key); first != nil {
		return c.errorf(&e, "%q is already set on line %d", e.written, first.line)
	}
	items := []*yaml.Node{cmp.Or(value.Alias, value)}
	e.list = items[0].Kind == yaml.SequenceNode
	if e.list {
		items = items[0].Content
	}
	for _, item := range items {
		item = cmp.Or(item.Alias, item)
		if item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
			return c.errorf(&e, "%q needs a value, or a list of values", e.written)
		}
		e.values = append(e.values, item.Value)
	}
	c.entries = append(c.entries, e)
	return nil
}

func (e *entry) text() string {
	if e.list {
		return kong.JoinEscaped(e.values, ',')
	}
	return e.values[0]
}

func (c *Config) find(key string) *entry {
	if i := slices.IndexFunc(c.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return &c.entries[i]
	}
	return nil
}

func (c *Config) take(key string) *entry {
	found := c.find(key)
	if found == nil {
		return nil
	}
	e := *found
	c.Forget(key)
	return &e
}

// Value returns a key's value as the command line would give it, or "".
func (c *Config) Value(key string) string {
	if e := c.find(key); e != nil {
		return e.text()
	}
	return ""
}

// All returns each flag that the file sets, in order, with its value or its list of values.
func (c *Config) All() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, e := range c.entries {
			if !yield(e.key, e.values) {
				return
			}
		}
	}
}

// Forget removes a key.
func (c *Config) Forget(key string) {
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return e.key == key })
}

func (c *Config) errorf(e *entry, text string, args ...any) error {
	return fmt.Errorf("%s line %d: %s", textfile.Name(c.path), e.line, fmt.Sprintf(text, args...))
}

// Check returns an error for the first key that is not one of the flags, or
// whose value does not suit its flag.
func (c *Config) Check(flags []*kong.Flag) error {
	var names []string
	for _, flag := range flags {
		names = append(names, flag.Name)
	}
	for _, e := range c.entries {
		i := slices.Index(names, e.key)
		if i < 0 {
			if near, ok := suggest.Closest(e.key, append(names, taskKey)); ok {
				return c.errorf(&e, "unknown key %q; did you mean %q?", e.written, near)
			}
			return c.errorf(&e, "unknown key %q; the keys are the flags that --help lists", e.written)
		}
		if flag := flags[i]; e.list && flag.Target.Kind() != reflect.Slice {
			return c.errorf(&e, "%q takes one value, not a list", e.written)
		} else if !HoldsFiles(flag) {
			scan := kong.Scan().PushTyped(e.text(), kong.FlagValueToken)
			if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, reflect.New(flag.Target.Type()).Elem()); err != nil {
				return c.errorf(&e, "%s: %v", e.written, err)
			}
		}
	}
	return nil
}

// Validate implements kong.Resolver. Check does the work, since it must know the command.
func (*Config) Validate(*kong.Application) error { return nil }

// Resolve implements kong.Resolver.
func (c *Config) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if err := c.CheckLocal(flag); err != nil {
		return nil, err
	}
	e := c.find(flag.Name)
	switch {
	case e == nil:
		if former, found := c.FormerDefault(flag.Name); found {
			return former, nil
		}
		return nil, nil
	case HoldsFiles(flag):
		var files fileNames
		for _, path := range e.values {
			files.paths = append(files.paths, c.locate(path))
		}
		if c.stored {
			files.format = c.Format
		}
		return files, nil
	case flag.Tag.Type == "path":
		return c.locate(e.text()), nil
	}
	return e.text(), nil
}

// CheckLocal returns an error if the file sets a flag that no file may.
func (c *Config) CheckLocal(flag *kong.Flag) error {
	if e := c.find(flag.Name); e != nil && flag.Tag.Has(localTag) {
		return c.errorf(e, "%q may only be given on the command line, so that no file can start a program", e.written)
	}
	return nil
}

func (c *Config) locate(path string) string {
	switch {
	case path == "-":
		return path
	case filepath.IsAbs(path), strings.HasPrefix(path, "~/"):
		return kong.ExpandPath(path)
	}
	return filepath.Join(filepath.Dir(c.path), path)
}
