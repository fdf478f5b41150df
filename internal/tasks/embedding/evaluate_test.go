package embedding

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/embedding"
)

func TestLearningIsCreditedBesideTheUntrainedSearchIfThatIsStronger(t *testing.T) {
	losing := func(name string, lost int) player {
		tally := embedding.Tally{Requests: 100, Accepted: 100 - lost, Revenue: 1, Offered: 2}
		return player{method: method{name: name}, tallies: slices.Repeat([]embedding.Tally{tally}, 2)}
	}
	for untrainedLoses, againstUntrained := range map[int]bool{25: false, 16: true} {
		players := []player{losing(learnedName, 10), losing(untrainedName, untrainedLoses), losing(handSetName, 20)}
		text := strings.Join(credit(objectives["acceptance"], players), " ")
		for phrase, want := range map[string]bool{
			"fewer requests than the tuned search (10.0% against 20.0%)":     true,
			"ties with the tuned search in share of revenue":                 true,
			"fewer requests than the untrained search (10.0% against 16.0%)": againstUntrained,
			"untrained": againstUntrained,
		} {
			if strings.Contains(text, phrase) != want {
				t.Errorf("%q should be there: %v, in %q", phrase, want, text)
			}
		}
	}
}
