package migration

import (
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/envstest"
)

func TestTheSimulatorsKeepTheContract(t *testing.T) {
	m, traffic := generated(8, 40, 1)
	o, j := tuned(traffic)
	m.Timing = slow
	m.Failures = m.DrawFailures(Rates{Node: 30, Link: 30, Repair: 4}, 40, 1)
	for _, simulator := range []envs.Simulator{
		&Simulator{Replay{Problem: m.Problem, Traffic: traffic, Outlook: *o}, *j},
		&PaperSimulator{Replay{Problem: m.Problem, Traffic: traffic, Outlook: *o}, Band{0.2, 0.8}},
	} {
		if err := envstest.Check(simulator, 300); err != nil {
			t.Errorf("%T: %v", simulator, err)
		}
	}
}
