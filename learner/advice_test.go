package learner

import (
	"strings"
	"testing"
	"time"
)

func TestAdviceNamesTheBottleneck(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		lag, actors   int
		work, waiting time.Duration // in a round whose update takes 10 ms
		want          string
	}{
		{1, 8, 35 * ms, 0, "the learner is the bottleneck, not the actors: it has 8, and could use 4"},
		{1, 2, 95 * ms, 38 * ms, "the actors are the bottleneck: the learner has 2, and could use 10"},
		{0, 2, 95 * ms, 48 * ms, "the learner has 2, and could use 16"},
		{1, 20, 800 * ms, 40 * ms, "16 shards can use no more than 16: to use more in a new run, raise --shards"},
	} {
		p := pace{Plan{Shards: 16, Lag: c.lag}, 5, 5 * c.waiting, 50 * ms}
		if got := p.advice(Status{Actors: c.actors, work: c.work}, "--shards"); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
