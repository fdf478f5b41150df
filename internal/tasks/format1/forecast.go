package format1

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
)

// trainingShare is of a series' rows, unless --test-from was given.
const trainingShare = 0.8

// Forecast returns that task's job, given its files, if any, and how to read them.
func (r *Run) Forecast(files config.Files, options series.Options) *Job {
	if setting[int](r, "clients") != 0 {
		return r.federation()
	}
	s := simulation{Settings: settings[gruSettings](r, ""), Seed: setting[uint64](r, "seed")}
	var job Job
	columns := sliceColumns
	if len(files) == 0 {
		s.Roster.Slices = r.simulatedSlices()
	} else {
		s.Roster.Given = r.clients(files, options)
		if s.Roster.Given == nil {
			return nil
		}
		job.Inputs = "a series"
		columns = len(s.Roster.Given[0].Columns)
	}
	if s.Settings.Framing != "relative" {
		s.Settings.Columns = columns
	}
	return r.job("forecast", job, forecastSpec{Simulation: s})
}

func (r *Run) federation() *Job {
	id, err := os.ReadFile(filepath.Join(r.Dir, "id"))
	if err != nil {
		return nil
	}
	spec := settings[federationSpec](r, "")
	spec.Run = string(id)
	spec.Method = "fedbi-gru"
	if setting[string](r, "preset") == "paper" {
		spec.Method = "paper"
	}
	return r.job("forecast at sites", Job{}, spec)
}

// The sizes of a simulated slice.
const (
	sliceColumns     = 3
	sliceRowsADay    = 288
	waveRows         = 2560
	waveTrainingRows = 2072
)

func (r *Run) simulatedSlices() simulatedSlices {
	s := settings[simulatedSlices](r, "")
	s.Rows = int(setting[float64](r, "days") * sliceRowsADay)
	s.Train = int(trainingShare * float64(s.Rows))
	if s.Waves {
		s.Rows = waveRows
		s.Train = waveTrainingRows
	}
	return s
}

// clients returns one for each file, or nil if any may have been read otherwise.
func (r *Run) clients(files config.Files, options series.Options) []client {
	var clients []client
	testFrom := setting[string](r, "test-from")
	for i, name := range files.Names() {
		table, err := series.ParseEven(name, files[i].Text, options)
		if err != nil || !ReadAsThen(table, files[i].Text) {
			return nil
		}
		stem := cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
		c := client{Name: strings.ReplaceAll(stem, "/", "-"), Step: table.Step, Train: int(trainingShare * float64(table.Len()))}
		for _, given := range table.Columns {
			c.Columns = append(c.Columns, column{Name: given.Name, Values: given.Values})
		}
		if testFrom != "" {
			c.Train, err = table.Index(testFrom)
			if err != nil {
				return nil
			}
		}
		clients = append(clients, c)
	}
	return clients
}

// unnamedColumn finds the name that a column gets from its position.
var unnamedColumn = regexp.MustCompile(`\bcolumn\d+$`)

// ReadAsThen reports whether the first release surely made the same table of a text as
// series.ParseEven has. It knew fewer units, and could take a title for the header.
func ReadAsThen(table *series.Table, text []byte) bool {
	startsWithRow := bytes.IndexAny(text, "0123456789") == 0
	return !slices.ContainsFunc(table.Columns, func(c series.Column) bool {
		hasUnit := c.Unit != "" && c.Unit != "%"
		mayHaveTitle := unnamedColumn.MatchString(c.Name) && !startsWithRow
		return hasUnit || mayHaveTitle
	})
}

// A Chain is one of migration's, with its traffic in the training slots.
type Chain struct {
	ID    string
	Slice string
	Mbps  []float64
}

// unnamedSlices is among how many slices the chains that name none were dealt.
const unnamedSlices = 3

// Migration returns that task's first job, which trains its forecaster. Its other
// jobs depend on forecasts and on tuning, which only the first release could repeat.
func (r *Run) Migration(chains []Chain, slot time.Duration) *Job {
	var clients []client
	for i, chain := range chains {
		name := cmp.Or(chain.Slice, fmt.Sprint("slice-", i%unnamedSlices))
		at := slices.IndexFunc(clients, func(c client) bool { return c.Name == name })
		if at < 0 {
			at = len(clients)
			clients = append(clients, client{Name: name, Step: slot, Train: len(chain.Mbps)})
		}
		clients[at].Columns = append(clients[at].Columns, column{Name: chain.ID, Values: chain.Mbps})
	}
	s := simulation{Settings: settings[gruSettings](r, "forecast-"), Seed: setting[uint64](r, "seed"), Roster: roster{Given: clients}}
	return r.job("forecast", Job{Stage: "forecaster", Inputs: "the chains or their traffic"}, forecastSpec{Simulation: s})
}
