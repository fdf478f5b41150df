package upf

import (
	"context"
	"math"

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
	first := t
	if !t.Spread { // the plays are alike, so the first few may be enough to find the setting
		first.Plays = min(t.Plays, int(math.Ceil(float64(t.Plays)*enoughBlocked/theirs.Blocked)))
	}
	point := first.Meet(ctx, family, guess, Goal{Blocking: Total(target[:first.Plays]).Blocking(), Tolerance: ToCompare})
	if !point.Reached {
		return nil
	}
	outcomes := t.Play(ctx, func() Controller { return family.Controller(t.Settings, point.Dial) })

	ours := Total(outcomes)
	plays := float64(t.Plays)
	folds := detmath.Log(max(ours.Blocking()/theirs.Blocking(), leastUsed))
	match := &Match{WorstHour: WorstHour(outcomes)}
	for i, o := range outcomes {
		// The play's part in those folds, to first order. These sum to 0.
		luck := float64(plays * (o.Blocked/max(ours.Blocked, 1) - target[i].Blocked/theirs.Blocked))
		if ours.Blocked == 0 {
			luck++
		}
		for _, m := range []Measure{Running, WithBooting} {
			match.Pods[m] = append(match.Pods[m], o.Count(m)+float64(point.PerFold[m]*(folds+luck)))
		}
	}
	return match
}
