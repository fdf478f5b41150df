package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// A Run is all that a page shows of one training.
type Run struct {
	Task, Name string
	Settings   []Setting
	Test       []string // the names of those that decide what it was scored on
	Stages     []Stage
	Results    *Results // nil until it has been evaluated
	Pending    []string // what heads the page until then
}

// A Setting is a flag and its value.
type Setting struct{ Name, Value string }

// Results are what evaluating a policy gave.
type Results struct {
	WeightsSHA256 string
	Steps         int // 0 if not known
	Seconds       float64
	Table         *report.Table
	Pictures      []report.Picture
	Fault         string // why there are no pictures
}

const resultsFormat = "troupe results 1\n"

// Encode returns a line that names the format, and then gob inside gzip, whose checksum shows any damage.
func (r *Results) Encode() ([]byte, error) {
	file := bytes.NewBufferString(resultsFormat)
	packer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
	err := errors.Join(gob.NewEncoder(packer).Encode(r), packer.Close())
	return file.Bytes(), err
}

// DecodeResults reads what Encode wrote.
func DecodeResults(file []byte) (*Results, error) {
	const limit = 256 << 20
	packed, ours := bytes.CutPrefix(file, []byte(resultsFormat))
	if !ours {
		return nil, errors.New("the results are in another format")
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	encoded, err := io.ReadAll(io.LimitReader(unpacker, limit))
	if err != nil {
		return nil, err
	}
	r := new(Results)
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(r); err != nil {
		return nil, err
	}
	if r.Table == nil || len(r.Table.Rows) == 0 {
		return nil, errors.New("the results have no table")
	}
	for t := r.Table; t != nil; t = t.Details {
		if slices.ContainsFunc(t.Rows, func(row report.Row) bool { return len(row.Figures) < len(t.Columns) }) {
			return nil, errors.New("a row of the results is short")
		}
	}
	return r, nil
}

// Page returns the run's report, as one file that needs no other.
func (r *Run) Page() ([]byte, error) { return r.page().render() }

func (r *Run) verdict() []string {
	if r.Results == nil {
		return r.Pending
	}
	const longHeading = 200 // bytes, past which only the first sentence is the heading
	verdict, _ := partNotes(r.Results.Table)
	if first, rest, several := strings.Cut(verdict[0], ". "); several && len(verdict[0]) > longHeading && r.Results.Table.Verdict.Headline == "" {
		return slices.Concat([]string{first + ".", rest}, verdict[1:])
	}
	return verdict
}

func (r *Run) page() *page {
	const settingsNote = "These are the run's flags, with their defaults. Those that describe a generated input, such as its size, " +
		"have no effect where a file was given."
	p := &page{Task: r.Task, Name: r.Name, Verdict: r.verdict()}
	settings := section{Title: "Settings", Folded: true, Notes: []string{settingsNote}, Settings: r.Settings}
	p.Sections = slices.Concat(r.Results.sections(), curves([]*Run{r}, palette{}), []section{settings})
	if done := r.Results; done != nil {
		p.Findings = done.Table.Verdict.Findings()
		if done.Steps > 0 && done.Seconds > 0 {
			p.Facts = []Setting{{Name: "training steps", Value: grouped(done.Steps)}, {Name: "trained in", Value: fmt.Sprintf("%.1f s", done.Seconds)}, {Name: "steps a second", Value: grouped(int(math.Round(float64(done.Steps) / done.Seconds)))}}
		}
		p.Facts = append(p.Facts, Setting{Name: "hash of the weights", Value: fmt.Sprintf("%.16s", done.WeightsSHA256)})
	}
	return p
}

// sections are the table with plots of its first columns, the task's pictures, and then any breakdowns.
func (r *Results) sections() []section {
	if r == nil {
		return nil
	}
	const longTable, plotted = 15, 3
	_, notes := partNotes(r.Table)
	drawn := plots(r.Table)
	all := []section{{
		Title: "Beside the baselines", Prefix: "table", Small: true,
		Tables: []tableView{viewTable(r.Table)}, Figures: drawn[:min(len(drawn), plotted)], Notes: notes,
	}}
	if r.Fault != "" {
		all = append(all, section{Title: "At work", Lead: "The pictures could not be drawn: " + r.Fault})
	} else if len(r.Pictures) > 0 {
		all = append(all, section{Title: "At work", Figures: figures(withDifferences(plainlyNamed(r.Pictures, r.Table)), palette{})})
	}
	for d := r.Table.Details; d != nil; d = d.Details {
		v := viewTable(d)
		v.Caption = ""
		all = append(all, section{Title: cmp.Or(d.Title, "Details"), Folded: len(d.Rows) > longTable, Tables: []tableView{v}, Notes: d.Notes})
	}
	return all
}
