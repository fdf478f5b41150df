package identity

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Difference is a setting or an input that is not what it was.
type Difference struct {
	Key  string // of the setting, or of the one that names the input; empty if it bears on the whole run
	Text string
}

// notSet stands for the value of a setting that a config lacks.
const notSet = "not set"

// SettingsSince returns the settings that are written otherwise in an earlier identity.
func (id *Identity) SettingsSince(earlier *Identity) (differences []Difference) {
	if earlier.Task != id.Task {
		return []Difference{{Text: fmt.Sprintf("the task was %.40q and is now %.40q", earlier.Task, id.Task)}}
	}
	for _, key := range keysOf(earlier.Settings, id.Settings) {
		was := shown(earlier.Settings, key)
		now := shown(id.Settings, key)
		if was != now {
			differences = append(differences, Difference{Key: key, Text: fmt.Sprintf("%s was %.200s and is now %.200s", key, was, now)})
		}
	}
	return differences
}

func shown(settings map[string]string, key string) string {
	value, set := settings[key]
	if !set {
		return notSet
	}
	return fmt.Sprintf("%q", value)
}

// InputsSince returns the inputs that have changed, gone or come since an earlier identity.
func (id *Identity) InputsSince(earlier *Identity) (differences []Difference) {
	for _, name := range keysOf(earlier.Inputs, id.Inputs) {
		was, had := earlier.Inputs[name]
		now, has := id.Inputs[name]
		var change string
		switch {
		case had && has && was != now:
			change = "has changed"
		case had && !has:
			change = "is missing"
		case has && !had:
			change = "has been added"
		default:
			continue
		}
		differences = append(differences, Difference{Key: flagOf(name), Text: name + " " + change})
	}
	return differences
}

// flagOf returns the flag that an input belongs to, from a path such as inputs/FLAG/NAME.
func flagOf(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	flag, _, _ := strings.Cut(rest, "/")
	return flag
}

// isLitter reports whether a file is a hidden one that no setting names, such as file managers leave.
func isLitter(name string, settings map[string]string) bool {
	return strings.HasPrefix(path.Base(name), ".") && !strings.Contains(settings[flagOf(name)], name)
}

// Describe puts some differences in one line.
func Describe(differences []Difference) string {
	const most = 3
	var texts []string
	for _, d := range differences[:min(len(differences), most)] {
		texts = append(texts, d.Text)
	}
	if len(differences) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(differences)-most))
	}
	return strings.Join(texts, "; ")
}

// keysOf returns the keys of some maps, sorted, each once.
func keysOf(all ...map[string]string) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
