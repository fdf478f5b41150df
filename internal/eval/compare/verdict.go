package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// CarriedOver is the note for a table on other inputs than those of training.
const CarriedOver = "The baselines were tuned in training, and their settings were carried over to these inputs, as the policy's weights were."

// Verdict says whether the policy keeps the limit and how it compares with the best
// baseline, and then the same of the user's own method and the best of all the rest.
// It is empty if there is nothing to say.
func (c *Contest) Verdict() string {
	policy := c.policy()
	sentences := []string{c.keeps(policy), c.BaselineVerdict(), c.whoMisses()}
	if own := c.own(); own != nil {
		sentences = append(sentences, c.keeps(own), c.OwnVerdict())
	}
	return join(sentences)
}

// Asides sets the policy beside its ablations, which show what each part of it adds, and the references.
func (c *Contest) Asides() string {
	var sentences []string
	for _, other := range c.others(c.policy(), Ablation, Reference) {
		name := "its ablation " + other.Name
		if other.Role == Reference {
			name = "the reference " + other.Name
		}
		m := c.matchMeasures(c.policy(), other)
		switch m.outcome {
		case tied:
			sentences = append(sentences, fmt.Sprintf("The %s ties with %s in %s.", c.subject(), name, m.measure.Name))
		case won, lost:
			sentences = append(sentences, fmt.Sprintf("The %s's %s than that of %s.", c.subject(), m.words(), name))
		}
	}
	return join(sentences)
}

func (c *Contest) subject() string { return cmp.Or(c.Subject, "policy") }

func (c *Contest) keeps(e *Entry) string {
	who := "The " + c.subject()
	if e.Role == Own {
		who = "Yours"
	}
	switch {
	case c.Limit == "":
		return ""
	case e.misses():
		return fmt.Sprintf("%s MISSES %s.", who, c.Limit)
	}
	return fmt.Sprintf("%s keeps %s.", who, c.Limit)
}

func (c *Contest) whoMisses() string {
	var names []string
	for _, e := range c.Entries {
		if e.misses() && e.Role != Learned && e.Role != Own {
			names = append(names, e.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Methods that miss %s: %s.", c.Limit, strings.Join(names, ", "))
}

// BaselineVerdict is the sentence of the Verdict that sets the policy beside the best baseline.
func (c *Contest) BaselineVerdict() string {
	best, m := c.strongest(c.policy(), Baseline)
	switch {
	case best == nil:
		return ""
	case m.byLimit && m.outcome == won:
		return "No baseline does."
	case m.byLimit && m.outcome == lost:
		return fmt.Sprintf("%s wins, as it keeps it.", best.Name)
	case m.byLimit:
		return fmt.Sprintf("The %s's %s than that of %s, the best baseline, %s.", c.subject(), m.words(), best.Name, widerMiss)
	case m.outcome == won:
		return fmt.Sprintf("The %s's %s than that of %s, the best baseline.", c.subject(), m.words(), best.Name)
	case m.outcome == lost:
		return fmt.Sprintf("%s wins: the %s's %s.", best.Name, c.subject(), m.words())
	}
	return fmt.Sprintf("The %s ties with %s, the best baseline, in %s.", c.subject(), best.Name, m.measure.Name)
}

const widerMiss = "but the one that leads misses the limit by more"

func (c *Contest) own() *Entry {
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Role == Own }); i >= 0 {
		return &c.Entries[i]
	}
	return nil
}

// OwnVerdict is the sentence of the Verdict that sets the user's own method beside the best of the rest.
func (c *Contest) OwnVerdict() string {
	own := c.own()
	if own == nil {
		return ""
	}
	best, m := c.strongest(own, Learned, Baseline, Ablation)
	if best == nil {
		return ""
	}
	name := best.Name
	if best.Role == Learned {
		name = "the " + c.subject()
	}
	switch {
	case m.byLimit && m.outcome == won:
		return "Yours wins, as no other method does."
	case m.byLimit && m.outcome == lost:
		return fmt.Sprintf("Yours loses to %s, which keeps it.", name)
	case m.byLimit:
		return fmt.Sprintf("Its %s than that of %s, %s.", m.words(), name, widerMiss)
	case m.outcome == won:
		return fmt.Sprintf("Yours wins: its %s than that of %s.", m.words(), name)
	case m.outcome == lost:
		return fmt.Sprintf("Yours loses to %s: its %s.", name, m.words())
	}
	return fmt.Sprintf("Yours ties with %s in %s.", name, m.measure.Name)
}

// words gives the difference as a share of the other's figure, as in "cost is 2.5% ± 0.4 lower".
func (m match) words() string {
	direction := "higher"
	if m.difference.Value < 0 {
		direction = "lower"
	}
	percent := 100 * math.Abs(m.difference.Value/m.base)
	switch {
	case math.IsInf(percent, 0), math.IsNaN(percent):
		return fmt.Sprintf("%s is %s", m.measure.Name, direction)
	case math.IsNaN(m.difference.Margin):
		return fmt.Sprintf("%s is %.1f%% %s", m.measure.Name, percent, direction)
	}
	return fmt.Sprintf("%s is %.1f%% ± %.1f %s", m.measure.Name, percent, 100*m.difference.Margin/math.Abs(m.base), direction)
}

func join(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}
