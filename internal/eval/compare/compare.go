// Package compare judges every task's methods in one way. From their paired
// samples it makes the rows of a table, the ranking and the verdict, and picks the
// method to deploy. It plays nothing, and knows nothing of what the samples measure.
package compare

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/eval/report"
)

// A Role is the part that a method has in a Contest.
type Role int

// The roles.
const (
	Baseline  Role = iota // owes nothing to the model, and can be deployed in its place
	Learned               // is the trained policy
	Ablation              // is the policy with a part taken away, such as its training
	Reference             // cannot be deployed, as a bound cannot, and is not ranked
	Own                   // is the user's own method
)

// A Measure is a quantity that methods are ranked by.
type Measure struct {
	Name   string // in a sentence, such as "cost" or "mean delay"
	Higher bool   // is better
	Unit   string // of the samples, such as "ms". With "%" they are shares

	// Verb, Less and More word a difference, as in "uses", "fewer pods" and "more pods".
	// Without them a method "has" a "lower" or "higher" Name.
	Verb, Less, More string
	Given            string // what is held equal, such as "at the same blocking"

	// Difference is the column of each method's figure less the policy's. Without a Key there is none.
	// The judge gives it its title and meaning.
	Difference report.Column
}

// An Entry is what one method made of the inputs that all of them met.
type Entry struct {
	Name     string // as --method takes it
	Settings string // what it was tuned to
	Role     Role

	// Samples has a list for each of the contest's measures. Sample i of every entry is
	// from the same episode, request or stretch, and is NaN if the method has none there.
	// A list of one is an exact figure. An entry without samples is shown, but not ranked.
	Samples [][]float64

	// Excess is above 0 if the method misses the contest's limit, and says by how much.
	Excess float64

	Figures []report.Estimate // for the task's own columns
}

// A Contest is some methods that met the same inputs.
type Contest struct {
	Measures []Measure // a later one counts only between methods that tie in the earlier
	Entries  []Entry   // the Learned one first
	Glossary Glossary

	Limit string // the user's, if there is one, such as "the blocking budget of 1%"
	Usage string // a sentence on how near the policy comes to the limit, or on why it has none to miss
}

// Table returns the Verdict, and a row for each entry with its figures under the task's
// columns, its differences from the policy and its rank. The notes are any Asides.
func (c *Contest) Table(title string, columns []report.Column) *report.Table {
	table := &report.Table{Title: title, Columns: slices.Clone(columns), Verdict: c.Verdict()}
	if asides := c.Asides(); asides != "" {
		table.Notes = append(table.Notes, asides)
	}
	for _, m := range c.Measures {
		if m.Difference.Key != "" {
			table.Columns = append(table.Columns, c.differenceColumn(m))
		}
	}
	table.Columns = append(table.Columns, c.rankColumn())

	for i, e := range c.Entries {
		figures := slices.Clone(e.Figures)
		for m, measure := range c.Measures {
			if measure.Difference.Key != "" {
				figures = append(figures, c.Difference(i, m))
			}
		}
		figures = append(figures, c.rank(&c.Entries[i]))
		row := c.Glossary.Row(e.Name)
		row.Settings = e.Settings
		row.Standing = c.standing(&c.Entries[i])
		row.Figures = figures
		row.Samples = e.Samples
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Difference returns an entry's mean less the policy's, over the samples that both have.
func (c *Contest) Difference(entry, measure int) report.Estimate {
	if entry == 0 {
		return report.Missing
	}
	differences, _ := paired(&c.Entries[entry], c.policy(), measure)
	return report.Mean(differences)
}

// Winner returns the name of the best method that beats the policy, or else the
// policy's own, so a tie goes to the policy. To pick the method to deploy, enter
// only those that can be deployed, with samples from validation data.
func (c *Contest) Winner() string {
	policy := c.policy()
	if best, m := c.strongest(policy, c.others(policy, Baseline, Ablation)); best != nil && m.outcome == lost {
		return best.Name
	}
	return policy.Name
}

func (c *Contest) policy() *Entry { return &c.Entries[0] }

// rank is one more than the number of methods that beat an entry, so ties share a rank.
func (c *Contest) rank(e *Entry) report.Estimate {
	if e.Role == Reference || !e.hasSamples() {
		return report.Missing
	}
	rank := 1
	for _, other := range c.others(e, Learned, Baseline, Ablation, Own) {
		if c.match(e, other).outcome == lost {
			rank++
		}
	}
	return report.Exactly(float64(rank))
}

func (e *Entry) hasSamples() bool {
	return slices.ContainsFunc(e.Samples, func(samples []float64) bool {
		return slices.ContainsFunc(samples, func(sample float64) bool { return !math.IsNaN(sample) })
	})
}

func (e *Entry) misses() bool { return e.Excess > 0 }

// others returns the entries with some roles that can be compared with one.
func (c *Contest) others(e *Entry, roles ...Role) []*Entry {
	var others []*Entry
	for i := range c.Entries {
		other := &c.Entries[i]
		if other != e && slices.Contains(roles, other.Role) && c.match(e, other).outcome != unmatched {
			others = append(others, other)
		}
	}
	return others
}

// named returns the entries with some names that can be compared with one.
func (c *Contest) named(e *Entry, names []string) []*Entry {
	return slices.DeleteFunc(c.others(e, Baseline, Ablation, Reference), func(other *Entry) bool { return !slices.Contains(names, other.Name) })
}

// strongest returns the one of some others against which e does worst, or nil.
func (c *Contest) strongest(e *Entry, others []*Entry) (*Entry, match) {
	var best *Entry
	var worst match
	for _, other := range others {
		m := c.match(e, other)
		if best == nil || m.outcome < worst.outcome || m.outcome == worst.outcome && c.match(other, best).ahead {
			best = other
			worst = m
		}
	}
	return best, worst
}
