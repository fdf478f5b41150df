package upf

import (
	"math"
	"testing"
	"time"
)

func TestKubernetesFollowsItsDocumentedRules(t *testing.T) {
	s := paperPool()
	s.DecideEvery = syncPeriod
	s.Session = time.Minute
	const target, tolerance = 0.25, 0.1
	hpa := Kubernetes{tolerance, 45 * time.Second, 3}.Controller(s, 2+math.Log(1/(target*(1+tolerance))-1))
	for _, c := range []struct {
		why                              string
		serving, booting, sessions, want int
	}{
		{"within the tolerance", 10, 0, 21, 10},
		{"over it", 10, 0, 25, 13},
		{"booting pods count as idle", 10, 3, 27, 13},
		{"which does not turn a rise into a fall", 10, 10, 25, 20},
		{"the window holds the highest", 20, 0, 9, 20},
		{"still", 20, 0, 7, 20},
		{"until it has passed", 20, 0, 1, 5},
		{"a rise is capped at twice", 5, 0, 40, 10},
		{"or at four more", 3, 0, 24, 7},
	} {
		if got := hpa(Reading{Serving: c.serving, Booting: c.booting, Sessions: c.sessions}); got != c.want {
			t.Errorf("%s: %d replicas, want %d", c.why, got, c.want)
		}
	}
}
