package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// A File is a flag that names an input. It is read once, as it is parsed, so it
// may be standard input, and the run folder keeps just what was trained on. A job
// carries only its text, so that a resumed run's is the same.
type File struct {
	Path string `msgpack:"-"` // empty if the flag was not given
	Text []byte
	// Format is that of the stored run which holds the file, or 0 if a user has just
	// named it. See [File.StoredBefore].
	Format int `msgpack:"-"`

	// KeptAs is its name in a run folder, if the text was put together from what Path names.
	KeptAs string `msgpack:"-"`
}

// Name is what messages call the file.
func (f File) Name() string { return textfile.Name(f.Path) }

// Decode implements kong.MapperValue.
func (f *File) Decode(ctx *kong.DecodeContext) error {
	var files Files
	if err := files.read(ctx.Scan); err != nil {
		return err
	}
	if len(files) != 1 {
		return errors.New("expected one file")
	}
	*f = files[0]
	return nil
}

// DecodeWith is Decode for a flag whose type embeds a File and has a reader of its own.
// That is given the path, and any that a shell may have made of the same pattern. What
// a stored run holds has been through the reader already, and is taken as it is.
func (f *File) DecodeWith(ctx *kong.DecodeContext, read func(paths []string) (File, error)) error {
	names, err := popNames(ctx.Scan)
	if err != nil {
		return err
	}
	if len(names.paths) != 1 {
		return errors.New("expected one file")
	}
	path := names.paths[0]
	if names.format == 0 {
		for ctx.Scan.Peek().IsValue() && isSibling(path, ctx.Scan.Peek().String()) {
			names.paths = append(names.paths, ctx.Scan.Pop().String())
		}
		*f, err = read(names.paths)
		return err
	}
	*f = File{Path: path, Format: names.format}
	f.Text, err = textfile.Read(path)
	return err
}

// isSibling reports whether a word names a file in the same folder as a path, with the same extension.
func isSibling(path, word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir() && filepath.Dir(word) == filepath.Dir(path) && filepath.Ext(word) == filepath.Ext(path)
}

// A holder is a File, or a type that embeds one.
type holder interface{ held() File }

func (f File) held() File { return f }

// Files is a flag that names inputs, as in --data a.csv b.csv.
type Files []File

// Endings returns the ends of the file's path, with slashes, from its name alone
// to the whole. They suit the text, so they leave out any ".gz", and a workbook's end in ".csv".
func (f File) Endings() (endings []string) {
	whole, _ := filepath.Abs(textfile.TextPath(cmp.Or(f.KeptAs, f.Name())))
	parts := strings.Split(strings.TrimPrefix(filepath.ToSlash(whole[len(filepath.VolumeName(whole)):]), "/"), "/")
	for i := range parts {
		endings = append(endings, path.Join(parts[len(parts)-1-i:]...))
	}
	return endings
}

// Names returns each file's shortest ending that no other has.
func (f Files) Names() []string {
	users := map[string]int{}
	names := make([]string, len(f))
	for _, file := range f {
		for _, ending := range file.Endings() {
			users[ending]++
		}
	}
	for i, file := range f {
		for _, names[i] = range file.Endings() {
			if users[names[i]] == 1 {
				break
			}
		}
	}
	return names
}

// Decode implements kong.MapperValue.
func (f *Files) Decode(ctx *kong.DecodeContext) error {
	for {
		if err := f.read(ctx.Scan); err != nil || ctx.Scan.Peek().IsEOL() || !ctx.Scan.Peek().IsValue() {
			return err
		}
	}
}

// fileNames is the value that a Config gives a flag which holds files.
type fileNames struct {
	paths  []string
	format int // for File.Format
}

// popNames takes one token: a path from the command line, or a Config's paths.
func popNames(scan *kong.Scanner) (fileNames, error) {
	token, err := scan.PopValue("file")
	if err != nil {
		return fileNames{}, err
	}
	names, ok := token.Value.(fileNames)
	if !ok {
		names.paths = []string{fmt.Sprint(token.Value)}
	}
	if len(names.paths) == 0 || slices.Contains(names.paths, "") {
		return fileNames{}, errors.New("the file's name is empty")
	}
	return names, nil
}

func (f *Files) read(scan *kong.Scanner) error {
	names, err := popNames(scan)
	if err != nil {
		return err
	}
	if names.format == 0 { // a stored run names its own files
		names.paths, err = textfile.ExpandAll(names.paths)
		if err != nil {
			return err
		}
	}
	for _, path := range names.paths {
		text, err := textfile.Read(path)
		if err != nil {
			return err
		}
		*f = append(*f, File{Path: path, Text: text, Format: names.format})
	}
	return nil
}

// A Policy is a File that names another run's folder, or its policy file.
type Policy struct{ File }

// Decode implements kong.MapperValue.
func (p *Policy) Decode(ctx *kong.DecodeContext) error {
	names, err := popNames(ctx.Scan)
	if err != nil {
		return err
	}
	p.Path, p.Text, err = runfolder.PolicyBytes(names.paths[0])
	return err
}

// HoldsFiles reports whether a flag names inputs, which Record keeps beside the config.
func HoldsFiles(flag *kong.Flag) bool {
	switch flag.Target.Interface().(type) {
	case holder, Files:
		return true
	}
	return false
}

// Equal reports whether two flags, which may be of different command lines or nil, are set alike.
// Files are alike if they have the same text and would be kept under the same names.
func Equal(a, b *kong.Flag) bool {
	if a == nil || b == nil {
		return false
	}
	if !HoldsFiles(a) {
		return reflect.DeepEqual(a.Target.Interface(), b.Target.Interface())
	}
	own := filesOf(a)
	others := filesOf(b)
	sameText := func(a, b File) bool { return bytes.Equal(a.Text, b.Text) }
	return slices.Equal(own.Names(), others.Names()) && slices.EqualFunc(own, others, sameText)
}

func filesOf(flag *kong.Flag) Files {
	switch value := flag.Target.Interface().(type) {
	case holder:
		return Files{value.held()}
	case Files:
		return value
	}
	return nil
}

// ForgetReplaced removes the keys of each group of flags in which the command
// line gives a file, since they say how to read the file that it replaces. A flag
// with the tag replaces:"KEY" does as a file does, if that key is set. Flags
// under the tag set:"independent=true" say nothing of each other, whatever their group.
func (c *Config) ForgetReplaced(ctx *kong.Context) {
	for _, given := range ctx.Path {
		if given.Flag == nil || given.Flag.Group == nil || given.Flag.Tag.Vars["independent"] != "" ||
			!HoldsFiles(given.Flag) && c.find(given.Flag.Tag.Get("replaces")) == nil {
			continue
		}
		for _, flag := range ctx.Flags() {
			if flag.Group != nil && flag.Group.Key == given.Flag.Group.Key {
				c.Forget(flag.Name)
			}
		}
	}
}
