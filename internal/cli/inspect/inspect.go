// Package inspect is the command that shows how a file was read, before anyone
// trains on it. It only reports: every rule of reading belongs to the packages
// series, network and demands.
package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/eval/report"
)

// Command is `policy inspect`, with its arguments as kong fields.
type Command struct {
	File           string `arg:"" help:"A series, a network, or a folder or pattern of demand matrices; - for standard input."`
	JSON           bool   `help:"Print one JSON object."`
	network.Scope  `embed:""`
	series.Options `embed:"" group:"Reading a series"`
}

// summary is what was read. Its exported fields are the JSON form.
type summary interface {
	print(p page)
}

// Run reads the file and writes its summary to stdout.
func (c *Command) Run(stdout io.Writer) error {
	s, err := c.summarise()
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(stdout).Encode(s)
	}
	p := page{Writer: tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)}
	p.row("File", textfile.Name(c.File))
	s.print(p)
	return p.Flush()
}

func (c *Command) summarise() (summary, error) {
	input, err := demands.Read(c.File)
	if err != nil {
		return nil, err
	}
	name := textfile.Name(c.File)
	if input.Matrices == 0 && network.Detect(name, input.Text) {
		return c.summariseNetwork(name, input.Text)
	}
	if c.LargestComponent {
		return nil, fmt.Errorf("--largest-component is for a network, and %s is none", name)
	}
	table, err := series.Parse(name, input.Text, c.Options)
	if err != nil {
		return nil, err
	}
	if input.Matrices > 0 {
		return summariseDemands(table, input), nil
	}
	return summariseSeries(table), nil
}

func (c *Command) summariseNetwork(name string, text []byte) (summary, error) {
	n, err := network.Parse(name, text)
	isMatrix := errors.Is(err, network.ErrNoLinks)
	if err != nil && !isMatrix {
		return nil, err
	}
	own, demandsErr := demands.Parse(name, text)
	if isMatrix && demandsErr != nil {
		return nil, demandsErr
	}
	if isMatrix {
		return &matrixSummary{Kind: "matrix", demandCount: countDemands(own)}, nil
	}
	c.Apply(n)
	s := summariseNetwork(n)
	s.demandCount = countDemands(own)
	if demandsErr != nil {
		s.Notes = append(s.Notes, "its demands cannot be used: "+demandsErr.Error())
	}
	if c.Given() {
		s.Notes = append(s.Notes, "the flags for reading a series do nothing to a network")
	}
	return s, nil
}

// page is aligned text for a terminal. Write errors come out of Flush.
type page struct{ *tabwriter.Writer }

// row writes one line. With no cells it is blank, and starts a new table.
func (p page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = fmt.Sprintf("%.7g", number)
		}
		texts[i] = report.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(p, strings.Join(texts, "\t"))
}

func (p page) notes(notes []string) {
	if len(notes) > 0 {
		p.row()
	}
	for _, note := range notes {
		p.row("Note: " + note)
	}
}

// spread is the number of values and their range.
type spread struct {
	Count int     `json:"count"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
}

func (s spread) with(value float64) spread {
	if s.Count == 0 {
		return spread{Count: 1, Min: value, Max: value}
	}
	return spread{Count: s.Count + 1, Min: min(s.Min, value), Max: max(s.Max, value)}
}
