package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Own is the Method of the row with a user's own answers or controller.
const Own = "yours"

// A Contest is what a table's methods are ranked by.
type Contest struct {
	Key     string // of the column; a row that has no figure there takes no part
	Measure string // what a sentence calls that, such as "cost" or "mean delay"
	Higher  bool   // is better

	Subject string   // what the first row is, if not a "policy"
	Paired  string   // the key of a column with each row's difference from the first, if there is one
	Except  []string // methods that take no part
}

// tieShare is the difference that would be printed as 0.0%.
const tieShare = 0.0005

// Verdict says how the first row compares with the best baseline, and then gives the
// OwnVerdict. It is empty if there is nothing to compare. A table's first note is,
// or has in it, its verdict.
func (t *Table) Verdict(c Contest) string {
	var text string
	if best := t.best(c, 0, t.own()); best >= 0 {
		switch name, by := t.Rows[best].Method, t.margin(c, 0, best); {
		case by == "":
			text = fmt.Sprintf("The %s ties with %s, the best baseline, in %s.", c.subject(), name, c.Measure)
		case t.ahead(c, 0, best):
			text = fmt.Sprintf("The %s's %s is %s than that of %s, the best baseline%s.", c.subject(), c.Measure, by, name, t.doubt(c, best))
		default:
			text = fmt.Sprintf("%s wins: the %s's %s is %s%s.", name, c.subject(), c.Measure, by, t.doubt(c, best))
		}
	}
	return strings.TrimSpace(text + " " + t.OwnVerdict(c))
}

// OwnVerdict says how any row of the user's Own compares with the best of all the rest.
func (t *Table) OwnVerdict(c Contest) string {
	own := t.own()
	best := t.best(c, own, own)
	if best < 0 {
		return ""
	}
	name := t.Rows[best].Method
	doubt := ""
	by := t.margin(c, own, best)
	if best == 0 {
		name = "the " + c.subject()
		doubt = t.doubt(c, own)
	}
	switch {
	case by == "":
		return fmt.Sprintf("Yours ties with %s in %s.", name, c.Measure)
	case t.ahead(c, own, best):
		return fmt.Sprintf("Yours wins: its %s is %s than that of %s%s.", c.Measure, by, name, doubt)
	}
	return fmt.Sprintf("Yours loses to %s: its %s is %s%s.", name, c.Measure, by, doubt)
}

func (c Contest) subject() string { return cmp.Or(c.Subject, "policy") }

func (t *Table) own() int {
	return slices.IndexFunc(t.Rows, func(r Row) bool { return r.Method == Own })
}

// best returns the best row to set one beside, leaving out another, or −1.
func (t *Table) best(c Contest, row, without int) int {
	runs := func(i int) bool {
		return !math.IsNaN(t.Figure(i, c.Key)) && !slices.Contains(c.Except, t.Rows[i].Method)
	}
	best := -1
	if row < 0 || !runs(row) {
		return best
	}
	for i := range t.Rows {
		if i != row && i != without && runs(i) && (best < 0 || t.ahead(c, i, best)) {
			best = i
		}
	}
	return best
}

func (t *Table) ahead(c Contest, row, other int) bool {
	if c.Higher {
		row, other = other, row
	}
	return t.Figure(row, c.Key) < t.Figure(other, c.Key)
}

// margin words a row's figure against another's, as in "2.5% lower". It is empty for a tie.
func (t *Table) margin(c Contest, row, other int) string {
	figure := t.Figure(row, c.Key)
	base := t.Figure(other, c.Key)
	share := math.Abs((figure - base) / base)
	direction := "higher"
	if figure < base {
		direction = "lower"
	}
	switch {
	case figure == base, share < tieShare:
		return ""
	case math.IsInf(share, 0), math.IsNaN(share):
		return direction
	}
	return fmt.Sprintf("%.1f%% %s", 100*share, direction)
}

// doubt qualifies a row's difference from the first, if chance could account for it.
func (t *Table) doubt(c Contest, row int) string {
	i := t.ColumnIndex(c.Paired)
	if c.Paired != "" && i >= 0 && math.Abs(t.Rows[row].Figures[i].Value) <= t.Rows[row].Figures[i].Margin {
		return ", which is within the interval"
	}
	return ""
}
