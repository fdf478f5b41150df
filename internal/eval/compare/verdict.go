package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// CarriedOver is the note for a table on other inputs than those of training.
const CarriedOver = "The baselines were tuned in training, and their settings were carried over to these inputs, as the policy's weights were."

// Verdict sets the policy beside what users run today, the best other method and itself
// without learning, and says whether it keeps the limit. It does not know what is deployed.
func (c *Contest) Verdict() report.Verdict {
	policy := c.policy()
	v := report.Verdict{
		Headline: c.againstToday(policy, c.who()),
		Trained:  c.Glossary.Trained,
		Rival:    c.rival(),
		Learning: c.learning(),
		Limit:    cmp.Or(report.Sentences(c.keeps(policy, c.who()), c.Usage, c.whoMisses()), "There is no limit to keep."),
	}
	if today := c.today(policy); today != nil {
		v.Today = fmt.Sprintf("%s %s.", capital(c.called(today)), cmp.Or(c.Glossary.TodayIs, "stands for what you run today"))
	} else {
		v.Headline = cmp.Or(c.BaselineVerdict(), "No baseline could be compared with "+c.called(policy)+".")
		v.Rival = c.ablationVerdict()
	}
	if own := c.own(); own != nil {
		v.Yours = report.Sentences(c.keeps(own, "Yours"), c.OwnVerdict())
	}
	return v
}

// who is the policy, at the start of a sentence.
func (c *Contest) who() string { return capital(c.called(c.policy())) }

// today returns the strongest of the methods that users commonly run, or nil.
func (c *Contest) today(e *Entry) *Entry {
	best, _ := c.strongest(e, c.named(e, c.Glossary.Today))
	return best
}

// againstToday sets an entry beside the same method as the headline has. It is empty for that method itself.
func (c *Contest) againstToday(e *Entry, who string) string {
	today := c.today(c.policy())
	if today == nil || today == e || c.match(e, today).outcome == unmatched {
		return ""
	}
	return c.sentence(e, who, today, "")
}

// Against returns a sentence that sets the policy beside the method with a name, or nothing if they cannot be compared.
func (c *Contest) Against(name string) string {
	others := c.named(c.policy(), []string{name})
	if len(others) == 0 {
		return ""
	}
	return c.sentence(c.policy(), c.who(), others[0], "")
}

// standing is an entry's lead over what users run today, and whether it keeps the limit.
func (c *Contest) standing(e *Entry) string {
	text := c.againstToday(e, "It")
	if text != "" && (e.misses() || c.today(c.policy()).misses()) { // then it tells of the limit already
		return text
	}
	return report.Sentences(text, c.keeps(e, "It"))
}

// bestBaseline returns the one against which the policy does worst, or nil.
func (c *Contest) bestBaseline() *Entry {
	best, _ := c.strongest(c.policy(), c.others(c.policy(), Baseline))
	return best
}

// BaselineVerdict returns a sentence that sets the policy beside the best baseline, or nothing if there is none.
func (c *Contest) BaselineVerdict() string {
	best := c.bestBaseline()
	if best == nil {
		return ""
	}
	return c.sentence(c.policy(), c.who(), best, ", the best baseline")
}

// rival sets the policy beside any version of itself that beats it, and then beside the best baseline.
func (c *Contest) rival() string {
	policy := c.policy()
	best := c.bestBaseline()
	text := c.BaselineVerdict()
	switch {
	case best == nil || best != c.today(policy):
	case len(c.others(policy, Baseline)) == 1:
		text = fmt.Sprintf("There is no baseline to compare but %s.", c.called(best))
	default:
		text = fmt.Sprintf("No other baseline does better than %s.", c.called(best))
	}
	return report.Sentences(c.ablationVerdict(), text)
}

// betterAblation returns the strongest version of the policy that beats it, or nil.
func (c *Contest) betterAblation() *Entry {
	ablation, m := c.strongest(c.policy(), c.others(c.policy(), Ablation))
	if m.outcome != lost {
		return nil
	}
	return ablation
}

func (c *Contest) ablationVerdict() string {
	ablation := c.betterAblation()
	if ablation == nil {
		return ""
	}
	return c.sentence(c.policy(), c.who(), ablation, "")
}

// learning credits learning with the policy's lead over the strongest method that does without it.
func (c *Contest) learning() string {
	policy := c.policy()
	best, m := c.strongest(policy, c.named(policy, c.Glossary.Unlearned))
	if best == nil {
		return "This test does not show what learning itself added."
	}
	credit := map[outcome]string{won: "helps", tied: "adds nothing measurable", lost: "does harm"}[m.outcome]
	text := fmt.Sprintf("Learning itself %s. %s %s", credit, capital(c.called(best)), c.Glossary.UnlearnedIs)
	if best == c.today(policy) || best == c.bestBaseline() || best == c.betterAblation() {
		return text + ", so the comparison with it above is the measure of learning."
	}
	return text + ". " + c.sentence(policy, c.who(), best, "")
}

// Asides sets the policy beside its ablations, which show what each part of it adds, and the references.
// It leaves out those that the Verdict has for the credit of learning.
func (c *Contest) Asides() string {
	policy := c.policy()
	var sentences []string
	who := c.who()
	for _, other := range c.others(policy, Ablation, Reference) {
		if !slices.Contains(c.Glossary.Unlearned, other.Name) {
			sentences = append(sentences, fmt.Sprintf("%s %s.", who, c.matchMeasures(policy, other).beside(c.called(other))))
			who = "It"
		}
	}
	return report.Sentences(sentences...)
}

func (c *Contest) keeps(e *Entry, who string) string {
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
	for i, e := range c.Entries {
		if e.misses() && e.Role != Learned && e.Role != Own {
			names = append(names, c.called(&c.Entries[i]))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Other methods that miss the limit: %s.", strings.Join(names, "; "))
}

func (c *Contest) own() *Entry {
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Role == Own }); i >= 0 {
		return &c.Entries[i]
	}
	return nil
}

// OwnVerdict returns a sentence that sets the user's own method beside the best of the rest, or nothing if there is none.
func (c *Contest) OwnVerdict() string {
	own := c.own()
	if own == nil {
		return ""
	}
	best, m := c.strongest(own, c.others(own, Learned, Baseline, Ablation))
	switch {
	case best == nil:
		return ""
	case m.outcome == won:
		return c.sentence(own, "Yours wins: it", best, ", the best of the rest")
	}
	return c.sentence(own, "Yours", best, "")
}
