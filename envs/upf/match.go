package upf

import (
	"context"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Match is how a family does when it blocks as much as another controller did.
type Match struct {
	Pods      [2][]float64 // by Measure, in each play
	WorstHour float64
}

// enoughBlocked requests measure a blocking to well within ToCompare.
const enoughBlocked = 1e5

// Match adjusts a family's dial until it blocks as much as a target did in the
// same plays. It returns nil if no setting does that.
//
// What is left of the difference in blocking is converted to pods, play by play, along the
// family's curve. So an interval over the plays covers the chance in both pods and blocking.
func (t Trial) Match(ctx context.Context, family Family, guess float64, target []Outcome) *Match {
	theirs := Total(target)
	if theirs.Blocked == 0 {
		return nil
	}
	numbers := t.Numbers()
	first := len(numbers)
	if !t.Spread { // the plays are alike, so the first few may be enough to find the setting
		first = min(first, int(math.Ceil(float64(first)*enoughBlocked/theirs.Blocked)))
	}
	point := t.only(numbers[:first]).Meet(ctx, family, guess, Goal{Blocking: Total(target[:first]).Blocking(), Tolerance: ToCompare})
	if !point.Reached {
		return nil
	}
	outcomes := point.outcomes
	if first < len(numbers) {
		outcomes = slices.Concat(outcomes, t.only(numbers[first:]).Try(ctx, family, point.Dial))
	}
	return point.convert(outcomes, target)
}

// convert takes a family's outcomes at the point's dial to a target's blocking.
func (p Point) convert(outcomes, target []Outcome) *Match {
	theirs := Total(target)
	ours := Total(outcomes)
	plays := float64(len(outcomes))
	folds := detmath.Log(max(ours.Blocking()/theirs.Blocking(), leastUsed))
	match := &Match{WorstHour: WorstHour(outcomes)}
	for i, o := range outcomes {
		// The play's part in those folds, to first order. These sum to 0.
		luck := float64(plays * (o.Blocked/max(ours.Blocked, 1) - target[i].Blocked/theirs.Blocked))
		if ours.Blocked == 0 {
			luck++
		}
		for _, m := range []Measure{Running, WithBooting} {
			match.Pods[m] = append(match.Pods[m], o.Count(m)+float64(p.PerFold[m]*(folds+luck)))
		}
	}
	return match
}
