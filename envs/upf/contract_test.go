package upf

import (
	"testing"
	"time"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/envstest"
)

func TestTheSimulatorsKeepTheContract(t *testing.T) {
	for _, law := range laws {
		s := *paperPool()
		s.SessionLaw = law
		if law != exponential {
			s.Scrape = 3 * time.Second
			s.MetricDelay = 2 * time.Second
			s.DrainTimeout = 2 * time.Second
		}
		for _, simulator := range []envs.Simulator{&Simulator{s, PaperTraining()}, &PaperSimulator{s, PaperTraining(), 13}} {
			if err := envstest.Check(simulator, 300); err != nil {
				t.Errorf("%T with %s sessions: %v", simulator, law, err)
			}
		}
	}
}
