// Package page draws runs, comparisons and sweeps as pages that need no other file.
// It alone knows HTML and SVG, and it knows nothing of what the figures measure.
package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/troupe/troupe/internal/eval/report"
)

var (
	//go:embed *.tmpl *.css
	sources embed.FS
	//go:embed live.js
	liveScript string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"percent": func(share float64) string { return place(share, 0) },
		"tenths":  func(x float64) float64 { return math.Round(10*x) / 10 },
		"script":  func() template.JS { return template.JS(liveScript) },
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
	Sections   []section
	Live       *Live // if it fetches itself again, until it is final
}

type section struct {
	Title, Lead   string
	Prefix        string // of the names of its figures' files
	Folded, Small bool
	Tables        []tableView
	Figures       []figure
	Notes         []string
	Terms         []report.Term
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

// Policy is the page's content security policy: it may load nothing, and run no script but the live page's own.
func (p *page) Policy() string {
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
	if p.Live != nil {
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
