// Package page draws runs, comparisons and sweeps as pages that need no other file.
// It alone knows HTML and SVG, and it knows nothing of what the figures measure.
package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/troupe/troupe/internal/eval/report"
)

var (
	//go:embed *.tmpl page.css
	sources embed.FS
	//go:embed live.js
	liveScript string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"across": func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"up":     func(share float64) string { return fmt.Sprintf("%.2f%%", 100-100*share) },
		"tenths": func(x float64) float64 { return math.Round(10*x) / 10 },
		"script": func() template.JS { return template.JS(liveScript) },
	}).ParseFS(sources, "*"))
})

// IsPage reports whether a file begins as this package's pages do.
func IsPage(start []byte) bool {
	return bytes.Contains(start, []byte(`<meta name="generator" content="Troupe report">`))
}

type page struct {
	Task, Name string
	Verdict    []string
	Findings   []report.Term // of a run's verdict, after its headline
	Facts      []Setting
	Progress   *Live // if there is a bar to show
	Sections   []section
	Polls      bool // it fetches itself again, until it is final
}

type section struct {
	Title, Lead   string
	Folded, Small bool
	Tables        []tableView
	Figures       []figure
	Notes         []string
	Settings      []Setting
	Sections      []section
}

type tableView struct {
	Caption string
	Head    []string
	Rows    []rowView
	Words   bool // the cells are not figures

	Methods, Columns []report.Term // the legend
}

type rowView struct {
	Name, Aside string
	Model       bool
	Cells       []cell
}

type cell struct{ Value, Margin string }

type figure struct {
	Title, Caption, Fault string
	Chart                 *chartView
	Network               *networkView
	Plot                  *plotView
}

// Policy is the page's content security policy: it may load nothing, and run no script but the live page's own.
func (p *page) Policy() string {
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
	if p.Polls {
		sum := sha256.Sum256([]byte(liveScript))
		policy += "; connect-src 'self'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return policy
}

func (p *page) render() ([]byte, error) {
	var html bytes.Buffer
	err := templates().ExecuteTemplate(&html, "page", p)
	return bytes.ToValidUTF8(html.Bytes(), []byte("\uFFFD")), err
}

// figures draws some pictures. One that cannot be drawn says why, and spoils no other.
func figures(pictures []report.Picture, p palette) (drawn []figure) {
	for _, picture := range pictures {
		f := figure{Title: picture.Title, Caption: picture.Caption}
		err := errors.New("it has neither a chart nor a network")
		if picture.Chart != nil {
			f.Chart, err = viewChart(picture.Chart, p)
		} else if picture.Network != nil {
			f.Network, err = viewNetwork(picture.Network)
		}
		if err != nil {
			f.Fault = "This picture could not be drawn: " + err.Error() + "."
		}
		drawn = append(drawn, f)
	}
	return drawn
}

// viewTable marks the first row as the model's, if the rows are methods.
func viewTable(t *report.Table) tableView {
	t = t.Shown()
	v := tableView{Caption: t.Title, Head: []string{t.RowHeading()}}
	v.Methods, v.Columns = t.Legend()
	for _, c := range t.Columns {
		v.Head = append(v.Head, c.Title)
	}
	for i, row := range t.Rows {
		r := rowView{Name: row.Name(), Aside: row.Aside(), Model: i == 0 && t.Heading == ""}
		for j, c := range t.Columns {
			value, margin, _ := strings.Cut(c.Format(row.Figures[j]), " ± ")
			r.Cells = append(r.Cells, cell{Value: value, Margin: margin})
		}
		v.Rows = append(v.Rows, r)
	}
	return v
}

// plots draws each column that has a figure.
func plots(t *report.Table) (drawn []figure) {
	for i, c := range t.Columns {
		if slices.ContainsFunc(t.Rows, func(r report.Row) bool { return finite(r.Figures[i].Value) }) {
			drawn = append(drawn, figure{Title: c.Title, Plot: plot(t, i, 0)})
		}
	}
	return drawn
}

// partNotes parts the lines that head a page from the notes that go under its table.
// Results that the first release stored have their verdict in the notes, before the one that begins with ±.
func partNotes(t *report.Table) (verdict, rest []string) {
	notes := slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool { return note == "" })
	if t.Verdict.Headline != "" {
		return []string{t.Verdict.Headline}, notes
	}
	end := slices.IndexFunc(notes, func(note string) bool { return strings.HasPrefix(note, "±") })
	if end < 0 {
		end = min(1, len(notes))
	}
	if end == 0 { // the task gives none, so the page leads with the first column
		return []string{summarise(t)}, notes
	}
	return notes[:end], notes[end:]
}

func summarise(t *report.Table) string {
	if len(t.Columns) == 0 {
		return t.Title
	}
	var figures []string
	for _, row := range t.Rows {
		figures = append(figures, row.Method+" "+t.Columns[0].Format(row.Figures[0]))
	}
	return "By " + cmp.Or(t.Columns[0].Title, t.Columns[0].Key) + ": " + strings.Join(figures, ", ") + "."
}

// grouped writes a whole number with commas.
func grouped(n int) string {
	text := strconv.Itoa(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}
