package report

import (
	"cmp"
	"slices"
	"strings"
)

// A Verdict is what a table comes to, in sentences for someone who has not read the manual. Any part may be empty.
type Verdict struct {
	Headline string // the trained model against what users run today
	Caution  string // why the figures may mislead
	Yours    string // the user's own method against the best of the rest
	Trained  string // what was trained, and to do what
	Today    string // why the headline's method stands for what users run today
	Rival    string // the model against the best other method
	Learning string // what learning itself added
	Limit    string // whether the model kept the user's limit
	Deployed string // the method that acts when the run is used
	Also     string // how the model does in a second test
}

// A Term is a name and its line of explanation.
type Term struct{ Name, Meaning string }

// Findings returns the parts that follow the headline, each under its caption.
func (v Verdict) Findings() []Term {
	return slices.DeleteFunc([]Term{
		{Name: "Caution", Meaning: v.Caution},
		{Name: "Your method", Meaning: v.Yours},
		{Name: "Trained", Meaning: v.Trained},
		{Name: "Today", Meaning: v.Today},
		{Name: "Best rival", Meaning: v.Rival},
		{Name: "Learning", Meaning: v.Learning},
		{Name: "Limit", Meaning: v.Limit},
		{Name: "Deployed", Meaning: v.Deployed},
		{Name: "Also", Meaning: v.Also},
	}, func(t Term) bool { return t.Meaning == "" })
}

// String returns the verdict as one paragraph.
func (v Verdict) String() string {
	parts := []string{v.Headline}
	for _, finding := range v.Findings() {
		parts = append(parts, finding.Meaning)
	}
	return Sentences(parts...)
}

// Sentences joins those that are not empty.
func Sentences(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(sentences), func(s string) bool { return s == "" }), " ")
}

// Called returns the row's name in a sentence.
func (r Row) Called() string { return cmp.Or(r.Label, r.Method) }

// Name returns the row's name in a table, which needs no article.
func (r Row) Name() string { return cmp.Or(strings.TrimPrefix(r.Label, "the "), r.Method) }

// Term explains the row's method, and gives the name that flags, charts and JSON have for it.
func (r Row) Term() Term {
	term := Term{Name: r.Name(), Meaning: r.Meaning}
	if term.Name != r.Method {
		term.Name += " [" + r.Method + "]"
	}
	if r.Settings != "" {
		term.Meaning += " (" + r.Settings + ")"
	}
	return term
}

// Legend explains the table's methods and its columns, each once.
func (t *Table) Legend() (methods, columns []Term) {
	for _, row := range t.Rows {
		if row.Meaning != "" {
			methods = append(methods, row.Term())
		}
	}
	for _, c := range t.Columns {
		term := Term{Name: cmp.Or(c.Family, c.Title), Meaning: c.Meaning}
		if c.Meaning != "" && !c.JSONOnly && !slices.Contains(columns, term) {
			columns = append(columns, term)
		}
	}
	return append(methods, t.Terms...), columns
}

// Aside returns the settings that go beside a row, which they do if the legend does not have them.
func (r Row) Aside() string {
	if r.Meaning != "" {
		return ""
	}
	return r.Settings
}
