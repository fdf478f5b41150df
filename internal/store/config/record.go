package config

import (
	"encoding"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"time"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/troupe/troupe/internal/store/runfolder"
)

// Kept returns the input that Record kept in a folder for a flag, or nil.
func Kept(dir, flag, name string) []byte {
	if dir == "" {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(dir, runfolder.Inputs, flag, name))
	return text
}

// Record returns a config file that sets the flags as they now are, and the
// inputs that it names, by their paths from its folder.
func Record(task string, flags []*kong.Flag) (text []byte, inputs map[string][]byte, err error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	inputs = map[string][]byte{}
	keep := func(flag string, files ...File) (paths []string) {
		for i, name := range Files(files).Names() {
			paths = append(paths, path.Join(runfolder.Inputs, flag, name))
			inputs[paths[i]] = files[i].Text
		}
		return paths
	}
	set := func(key string, value any) {
		node := new(yaml.Node)
		if err == nil {
			err = node.Encode(value)
		}
		if node.Kind == yaml.SequenceNode {
			node.Style = yaml.FlowStyle
		}
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
	}

	set(formatKey, format)
	set(taskKey, task)
	for _, flag := range flags {
		if !worthKeeping(flag) || flag.Tag.Has(localTag) {
			continue
		}
		switch value := flag.Target.Interface().(type) {
		case holder:
			set(flag.Name, keep(flag.Name, value.held())[0])
		case Files:
			set(flag.Name, keep(flag.Name, value...))
		case time.Duration:
			set(flag.Name, value.String())
		default:
			set(flag.Name, value)
		}
	}
	if err == nil {
		text, err = yaml.Marshal(root)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot record the settings: %w", err)
	}
	return text, inputs, nil
}

// Recordable reports whether Record writes a flag so that a Config reads the same again.
func Recordable(flag *kong.Flag) bool {
	t := flag.Target.Type()
	if k := t.Kind(); !isText(t) && (k == reflect.Slice || k == reflect.Pointer) {
		t = t.Elem()
	}
	value := reflect.Zero(t)
	return HoldsFiles(flag) || isText(t) || value.CanInt() || value.CanUint() || value.CanFloat() || t.Kind() == reflect.Bool || t.Kind() == reflect.String
}

// isText leaves out times, whose layout is each flag's own.
func isText(t reflect.Type) bool {
	return t != reflect.TypeFor[time.Time]() && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) &&
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// worthKeeping reports whether a flag says anything. A 0 or false that was given
// does, since a preset would otherwise set it again.
func worthKeeping(flag *kong.Flag) bool {
	switch value := flag.Target; value.Kind() {
	case reflect.Slice:
		return flag.HasDefault || value.Len() > 0
	case reflect.Bool, reflect.Int, reflect.Float64:
		return flag.HasDefault || flag.Set
	default:
		return flag.HasDefault || !value.IsZero()
	}
}
