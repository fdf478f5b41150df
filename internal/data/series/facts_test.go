package series

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// publicData holds public traces and their counts, made by other software.
const publicData = "../../../../shared/data"

type facts struct {
	Rows        int
	First       string
	StepS       float64 `json:"step_s"`
	Timestamps  string  // set if the file has none
	SeriesCount *int    `json:"series_count"`
	Columns     map[string]struct{ Mean float64 }
	Series      map[string]facts
	Value       struct{ Mean float64 }
	InternetSum float64                `json:"internet_sum"`
	MatrixTotal struct{ Mean float64 } `json:"matrix_total_including_diagonal"`
}

func TestPublicTraces(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(publicData, "facts.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the public traces are not here")
	} else if err != nil {
		t.Fatal(err)
	}
	var all struct{ Files map[string]facts }
	if err := json.Unmarshal(text, &all); err != nil {
		t.Fatal(err)
	}
	for path, f := range all.Files {
		if f.Rows == 0 && (f.SeriesCount == nil || *f.SeriesCount == 0) {
			continue // a network, or an empty reply
		}
		t.Run(path, func(t *testing.T) {
			var o Options
			means := map[string]float64{}
			for name, c := range f.Columns {
				means[name] = c.Mean
			}
			for name, s := range f.Series {
				means[name] = s.Value.Mean
				f.First = s.First
				f.StepS = s.StepS
				if f.SeriesCount != nil {
					f.Rows += s.Rows
				}
				if s.InternetSum != 0 { // a row for each country, and 144 steps
					o = Options{SeriesBy: []string{"column1"}, Columns: []string{"column8"}, Combine: "sum"}
					delete(means, name)
					means[name+"/column8"] = s.InternetSum / 144
				}
			}
			if f.Timestamps != "" {
				o = Options{Interval: 5 * time.Minute, Columns: []string{"total=*"}}
				means["total"] = f.MatrixTotal.Mean
				f.First = "0001"
			}
			table, err := Read(filepath.Join(publicData, path), o)
			if err != nil {
				t.Fatal(err)
			}
			if table.Rows != f.Rows || table.Step.Seconds() != f.StepS || !strings.HasPrefix(table.Start.Format(time.RFC3339), f.First) || len(table.Columns) != len(means) {
				t.Errorf("got %d rows of %v from %v in %d columns, want %d of %v s from %s in %d",
					table.Rows, table.Step, table.Start, len(table.Columns), f.Rows, f.StepS, f.First, len(means))
			}
			for name, want := range means {
				i := slices.IndexFunc(table.Columns, func(c Column) bool { return c.Name == name })
				if i < 0 {
					t.Fatalf("there is no column %q", name)
				}
				got := table.Columns[i].Mean
				if o.Combine != "" {
					got = mean(table.Columns[i].Values)
				}
				if !(math.Abs(got-want) <= 1e-8*want) {
					t.Errorf("%s has mean %v, want %v", name, got, want)
				}
			}
		})
	}
}
