package compare

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// A Glossary is a task's plain words for its methods.
type Glossary struct {
	Subject string // what is learned, if not a "policy"
	Trained string // a sentence that says what it does

	// Methods are by the names that --method takes.
	Methods map[string]Method

	// Today names the methods that users commonly run. The headline is against the strongest of them.
	Today []string
	// TodayIs ends a sentence that begins with that method, if "stands for what you run today" will not do.
	TodayIs string

	// Unlearned names the methods that are the policy without its learning. Learning is credited with its lead over the strongest.
	Unlearned []string
	// UnlearnedIs ends a sentence that begins with that method, such as "is the same search without learning".
	UnlearnedIs string
}

// A Method is a plain name, as a sentence has it, and a line that says what the method does.
type Method struct{ Label, Meaning string }

// The labels of the learned method.
const (
	TrainedPolicy = "the trained policy"
	TrainedModel  = "the trained model"
)

// Row returns a method's row, without figures.
func (g Glossary) Row(name string) report.Row {
	m := g.Methods[name]
	if name == report.Own {
		m = Method{Label: "your method", Meaning: "The program or the answers that you gave, judged on the same inputs."}
	}
	return report.Row{Method: name, Label: m.Label, Meaning: m.Meaning}
}

func (g Glossary) subject() string { return cmp.Or(g.Subject, "policy") }

// called returns an entry's name in a sentence.
func (c *Contest) called(e *Entry) string {
	if e.Role == Learned {
		return "the trained " + c.Glossary.subject()
	}
	return c.Glossary.Row(e.Name).Called()
}

func (c *Contest) differenceColumn(m Measure) report.Column {
	column := m.Difference
	column.Title = fmt.Sprintf("%s minus the %s's", m.Name, c.Glossary.subject())
	unit := ""
	switch m.Unit {
	case "":
	case "%":
		unit = ", in percentage points"
	default:
		unit = ", in " + m.Unit
	}
	ahead := "Above"
	if m.Higher {
		ahead = "Below"
	}
	column.Meaning = fmt.Sprintf("The difference on the same inputs%s%s. %s 0, the %s is ahead.", m.given(), unit, ahead, c.Glossary.subject())
	return column
}

func (c *Contest) rankColumn() report.Column {
	var names []string
	for _, m := range c.Measures {
		names = append(names, m.Name+m.given())
	}
	meaning := fmt.Sprintf("One more than the number of methods that clearly beat it, by %s. So 1 is best, and several may have it.", strings.Join(names, " and then by "))
	if c.Limit != "" {
		meaning += " Those that miss the limit come last."
	}
	return report.Column{Key: "rank", Title: "rank", Meaning: meaning}
}
