package identity

import (
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// A Folder is a run's as it now is, beside what is known of how it was.
type Folder struct {
	Config  *config.Config
	Present *Identity
	// Earlier is the identity that the folder keeps. If it keeps none, it has what
	// the run's report shows, and is for the rest the same as Present.
	Earlier *Identity
	Kept    bool
	Inputs  []Difference
}

// Examine reads a run's folder, and writes nothing.
func Examine(dir string) (*Folder, error) {
	c, err := config.LoadRun(dir)
	if err != nil {
		return nil, err
	}
	inputs, err := runfolder.ReadInputs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Config: c, Present: Of(c, inputs)}
	if f.Earlier, err = Read(dir); err != nil {
		return nil, err
	}
	if f.Earlier == nil {
		f.recallReport(dir, inputs)
		return f, nil
	}
	f.Kept = true
	f.Inputs = f.Present.InputsSince(f.Earlier)
	if f.Earlier.ConfigFormat != c.Format {
		return nil, fmt.Errorf("the run was started with \"format: %d\" in %s: put that line back", f.Earlier.ConfigFormat, filepath.Join(dir, runfolder.Config))
	}
	return f, nil
}

// The first release kept no identity, but a run's report ends with its settings and a hash of its inputs.
var (
	reportSettings = regexp.MustCompile(`(?s)<dl class="settings">.*?</dl>`)
	reportSetting  = regexp.MustCompile(`<dt>([^<]*)</dt><dd>([^<]*)</dd>`)
)

// recallReport fills in Earlier and Inputs from the run's report, if it has one.
func (f *Folder) recallReport(dir string, inputs map[string][]byte) {
	earlier := *f.Present
	f.Earlier = &earlier
	page, _ := os.ReadFile(filepath.Join(dir, runfolder.Report)) // nothing depends on there being one
	pairs := reportSetting.FindAllSubmatch(reportSettings.Find(page), -1)
	if pairs == nil {
		return
	}

	earlier.Settings = map[string]string{}
	for _, pair := range pairs {
		earlier.Settings[string(pair[1])] = html.UnescapeString(string(pair[2]))
	}
	hash := earlier.Settings[runfolder.Inputs]
	delete(earlier.Settings, runfolder.Inputs)
	for key, values := range f.Config.All() { // a page writes lists in its own way
		if onPage, found := earlier.Settings[key]; found && onPage == strings.Join(values, ", ") {
			earlier.Settings[key] = f.Present.Settings[key]
		} else if found {
			earlier.Settings[key] = strings.ReplaceAll(onPage, ", ", ",")
		}
	}

	tidy := maps.Clone(inputs)
	maps.DeleteFunc(tidy, func(name string, _ []byte) bool { return isLitter(name, f.Present.Settings) })
	if hash == runfolder.InputsHash(inputs) || hash == runfolder.InputsHash(tidy) {
		return
	}
	changed := Difference{Text: "a file in " + runfolder.Inputs + "/ has changed, gone or been added"}
	if names := keysOf(f.Present.Inputs); len(names) == 1 && isOnlyInput(names[0], earlier.Settings) {
		changed = Difference{Key: flagOf(names[0]), Text: names[0] + " has changed"}
	}
	f.Inputs = []Difference{changed}
}

// isOnlyInput reports whether some settings name one input, and no other.
func isOnlyInput(name string, settings map[string]string) bool {
	named := 0
	for _, value := range settings {
		if strings.HasPrefix(value, runfolder.Inputs+"/") {
			named++
		}
	}
	return named == 1 && settings[flagOf(name)] == name
}

// Unchanged returns a run's config, or an error if any setting is written otherwise or any input has changed.
func Unchanged(dir string) (*config.Config, error) {
	f, err := Examine(dir)
	if err != nil {
		return nil, err
	}
	changes := slices.Concat(f.Inputs, f.Present.SettingsSince(f.Earlier))
	if len(changes) > 0 {
		return nil, fmt.Errorf("%s has changed since it was trained: %s. Undo that first", dir, Describe(changes))
	}
	return f.Config, nil
}
