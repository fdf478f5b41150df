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
		{1, 8, 35 * ms, 0, "take most of the time, and 4 of the 8 actors would keep it busy"},
		{1, 2, 65 * ms, 0, "would not make training faster: the learner's own updates take most of the time"},
		{1, 2, 95 * ms, 38 * ms, "would make training faster, if each has a core of its own: it can use 10, and has 2"},
		{0, 2, 95 * ms, 48 * ms, "it can use 16, and has 2"},
		{1, 20, 800 * ms, 40 * ms, "only 16 tickets. A new run with a larger --shards could use more"},
	} {
		p := pace{Plan{Shards: 16, Lag: c.lag}, 5, 5 * c.waiting, 50 * ms}
		if got := p.advice(Status{Actors: c.actors, work: c.work}, "--shards"); !strings.HasSuffix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
