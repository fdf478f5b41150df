package upf

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

func TestMetricsArriveLateAndOnlyAtEachScrape(t *testing.T) {
	s, m := paperPool(), meter{Shown: measurement{Sessions: 9, Arrivals: 9}}
	s.Scrape, s.MetricDelay = 2*time.Second, 500*time.Millisecond
	var got []Reading
	for decision := 1; decision <= 6; decision++ {
		got = append(got, m.read(s, decision, Reading{decision, 0, 10 * decision, decision, 0}))
	}
	// The scrapes at 2 and 4 count 3 and 7 arrivals.
	if want := "[{1 0 9 9 0} {2 0 9 9 0} {3 0 20 2 0} {4 0 20 1 0} {5 0 40 4 0} {6 0 40 3 0}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// Each of a full pod's eight sessions outlasts a timeout of one mean length with probability 1/e.
func TestADrainTimeoutDropsWhatIsLeft(t *testing.T) {
	p := pool{settings: paperPool(), Chance: 1}
	var u usage
	const pods = 20_000
	for range pods {
		p.Serving, p.Sessions = 3, 24
		p.drain(0, 1, &u)
	}
	if dropped := float64(u.blocked) / pods; math.Abs(dropped-8/math.E) > 0.03 || u.podSeconds > pods {
		t.Errorf("a pod drops %v sessions and drains for %v s", dropped, u.podSeconds/pods)
	}
}

func TestKubernetesFollowsItsDocumentedRules(t *testing.T) {
	s := paperPool()
	s.DecideEvery, s.Session = syncPeriod, time.Minute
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

func TestAnHourlyBudgetHoldsInQuietHours(t *testing.T) {
	worst := func(hourly float64) float64 {
		s := paperPool()
		s.MaxBlocking, s.HourlyBlocking = 0.02, hourly
		day := Trial{Settings: s, Traffic: Traffic{3 * 3600, []float32{150, 12}}, Seed: 1, Plays: 2, Spread: true, Seconds: 6 * 3600}
		tuned := day.Calibrate(t.Context(), thermostat)
		day.Seed = 2
		return day.Play(t.Context(), func() Controller { return tuned.Family.Controller(s, tuned.Dial) })[0].WorstHour
	}
	if with, without := worst(0.02), worst(0); with > 0.02 || without < 0.025 {
		t.Errorf("the worst hour blocks %v with the budget and %v without", with, without)
	}
}

func TestTheLastMinutesCountTowardsTheWorstHour(t *testing.T) {
	for _, calm := range []int{60, 85} { // minutes, before five of overload
		traffic := Traffic{60, append(slices.Repeat([]float32{5}, calm), 500, 500, 500, 500, 500)}
		trial := Trial{Settings: paperPool(), Traffic: traffic, Plays: 1, Seconds: traffic.Seconds()}
		if o := trial.Play(t.Context(), holding(4))[0]; o.WorstHour < o.Blocking() {
			t.Errorf("the worst hour blocks %v of %v overall", o.WorstHour, o.Blocking())
		}
	}
}

func TestLongSessionsAreNotTakenForBursts(t *testing.T) {
	s := paperPool()
	s.Session = 10 * time.Minute
	steady := Trial{Settings: s, Traffic: steadyRate(0.3), Seed: 1, Plays: 2, Seconds: 86400}
	content := Learned{NewPolicy: preferring(func([]float32) int { return 0 })}
	if got := Total(steady.Play(t.Context(), func() Controller { return content.Controller(s, 0) })); got.Pods() > float64(s.PodsNeeded(0.3)+1) {
		t.Errorf("the mask drove a pool of %d up to %v", s.PodsNeeded(0.3), got.Pods())
	}
}

func TestStressTrialsMatchTheirClosedForms(t *testing.T) {
	s := paperPool()
	surge := Total(Surge(s, 100, 200, 1).Play(t.Context(), holding(20)))
	if want := ErlangB(160, 300); math.Abs(surge.Blocking()-want) > 0.005 {
		t.Errorf("the surge blocks %v, want %v", surge.Blocking(), want)
	}
	// Ten of twenty pods fail with half of the 100 sessions, and take the boot time to return.
	loss := Total(Loss(s, 100, 1).Play(t.Context(), holding(20)))
	if blocked, want := loss.Blocked/16, 50+5*100*ErlangB(80, 100); math.Abs(blocked/want-1) > 0.2 || loss.BootSeconds != 16*10*5 {
		t.Errorf("the loss blocks %v, want %v, with %v pod-seconds booting", blocked, want, loss.BootSeconds/16)
	}
}

func TestThePapersReward(t *testing.T) {
	paper := paperProblem{paperPool(), 13}
	if within, over := paper.reward(Reading{Serving: 46, Arrivals: 300, Blocked: 3}), paper.reward(Reading{Serving: 46, Arrivals: 200, Blocked: 25}); within != -0.46 || over != -13./8 {
		t.Error(within, over)
	}
}

func TestDrainTimeLeavesATenthOfTheBudgetOpen(t *testing.T) {
	for law, survives := range map[string]func(x float64) float64{
		"exponential": func(x float64) float64 { return math.Exp(-x) },
		"constant":    func(x float64) float64 { return float64(less(x, 1)) },
		"lognormal":   func(x float64) float64 { return math.Erfc((math.Log(x)+0.5)/math.Sqrt2) / 2 },
	} {
		s := paperPool()
		s.Session, s.SessionLaw = time.Hour, law
		var open float64 // by renewal theory, the integral of the survival function
		const dx = 1e-3
		for x := s.DrainTime().Hours() + dx/2; x < 500; x += dx {
			open += survives(x) * dx
		}
		if math.Abs(open/0.001-1) > 0.01 {
			t.Errorf("%s: %v leaves %v of the sessions open", law, s.DrainTime(), open)
		}
		if s.DrainTimeout = time.Minute; s.DrainTime() != time.Minute {
			t.Errorf("%s: %v is not the timeout", law, s.DrainTime())
		}
	}
}
