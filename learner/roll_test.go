package learner

import (
	"testing"
	"time"

	"github.com/troupe/troupe/protocol"
)

func TestAnActorsRateIsItsRecentOne(t *testing.T) {
	var r roll
	slow := protocol.ActorName("<script>", "p")
	gone := protocol.ActorName("", "gone")
	r.hear(0, gone, false)
	for now := time.Duration(0); now <= time.Minute; now += 100 * time.Millisecond {
		r.hear(now, slow, false)
		if now < 30*time.Second || now%(500*time.Millisecond) == 0 { // ten a second, and then two
			r.credit(slow)
		}
		r.expire(now)
	}
	if got := r.actors(); len(got) != 1 || got[0].Name != "<script>" || got[0].Results != 361 || got[0].PerSecond != 2 {
		t.Error(got)
	}
}
