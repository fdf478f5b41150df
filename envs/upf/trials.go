package upf

import (
	"time"

	"github.com/troupe/troupe/internal/numeric/random"
)

// The sizes of the trials on training traffic. Work is counted as in eventsPerSecond.
const (
	windows        = 48
	wholePlays     = 8   // into which traffic is cut if all of it is played
	validationWork = 2e8 // about a third of a second
	enoughRequests = 1e8 // in one pass through the traffic, so that another would add little
	leastResponses = 5   // in a play that does not pass the traffic's end
	shortDecisions = 50_000
)

// Validation returns the trial on which controllers are tuned: windows spread over
// the training traffic, or all of it if that is quick.
func Validation(s *Settings, training Traffic, seed uint64) Trial {
	t := Trial{Settings: s, Traffic: training, Seed: uint64(random.New(seed, "validation")), Plays: windows, Spread: true}
	seconds := validationWork / s.eventsPerSecond(training)
	length := training.Seconds()
	enough := enoughRequests / training.MeanRate()
	if s.Large(training) { // its draws hardly differ
		enough = length
	}
	seconds = min(seconds, max(length, enough))
	if length >= seconds && length >= wholePlays*leastResponses*s.response() {
		return t.within(seconds)
	}
	t.Seconds = max(seconds/windows, s.shortestPlay())
	return t
}

// within returns a trial of about so many seconds in all, in which no play passes the traffic's end.
// Each starts with a time that is not counted, since a pool starts without a margin.
func (t Trial) within(seconds float64) Trial {
	s := t.Settings
	t.Calm = float64(2 * s.response())
	length := t.Traffic.Seconds() - t.Calm
	t.Plays = wholePlays
	if seconds < length {
		t.Plays = min(max(int(seconds/s.shortestPlay()), wholePlays), windows)
	}
	t.Spacing = length / float64(t.Plays)
	t.Seconds = min(max(seconds/float64(t.Plays), s.shortestPlay()), t.Spacing)
	return t
}

// counted is the seconds of all the plays.
func (t Trial) counted() float64 { return float64(t.Seconds * float64(t.Plays)) }

// atMost returns the trial, or a part of it of about so many seconds in all.
func (t Trial) atMost(seconds float64) Trial {
	switch {
	case t.counted() <= seconds:
		return t
	case t.Spacing > 0:
		return t.within(seconds)
	}
	t.Seconds = max(seconds/float64(t.Plays), t.Settings.shortestPlay())
	return t
}

// Short returns a part of the trial that is enough to rank controllers, since they meet the same arrivals.
func (t Trial) Short() Trial {
	if t.Settings.HourlyBlocking > 0 {
		return t
	}
	least := min(shortDecisions*t.Settings.DecideEvery.Seconds(), validationWork/4/t.Settings.eventsPerSecond(t.Traffic))
	return t.atMost(max(t.counted()/4, least))
}

// thorough returns as much of the trial as Short may ever cost.
func (t Trial) thorough() Trial {
	if t.Settings.HourlyBlocking > 0 {
		return t
	}
	return t.atMost(validationWork / 4 / t.Settings.eventsPerSecond(t.Traffic))
}

// shortestPlay is the seconds after which a play's start no longer matters.
func (s *Settings) shortestPlay() float64 {
	return max(200*s.DecideEvery, 10*s.Boot, 10*s.Session).Seconds()
}

// Evaluation returns the trial on which controllers are judged: all of the test
// traffic, as many times as is quick, but enough for a confidence interval.
func Evaluation(s *Settings, test Traffic, seed uint64) Trial {
	events := 6e8
	if s.SessionLaw == exponential && !s.Blind() { // all methods meet the same bursts too, so fewer draws tell them apart as well
		events /= 2
	}
	pairs := int(events / s.eventsPerSecond(test) / test.Seconds() / 2)
	if s.Large(test) { // its draws hardly differ
		pairs = 0
	}
	return Trial{Settings: s, Traffic: test, Seed: uint64(random.New(seed, "evaluation")), Plays: 2 * min(max(pairs, 2), 10), Seconds: test.Seconds()}
}

// The stress trials play a calm time at one rate, and count the time after a blow.
const (
	SurgeFactor = 1.5 // times the peak rate
	LossShare   = 0.5
)

// StressTime is how long after the blow they count.
func (s *Settings) StressTime() time.Duration {
	return max(5*time.Minute, 5*s.Boot, 5*s.Session, 20*s.DecideEvery)
}

func stress(s *Settings, seed uint64, rates ...float32) Trial {
	seconds := s.StressTime().Seconds()
	return Trial{Settings: s, Traffic: Traffic{RowSeconds: seconds, Rates: rates}, Seed: uint64(random.New(seed, "stress")), Plays: 16, Seconds: seconds, Calm: seconds}
}

// Surge returns the trial in which the rate jumps from its mean to beyond its peak.
func Surge(s *Settings, mean, peak float64, seed uint64) Trial {
	return stress(s, seed, float32(mean), float32(SurgeFactor*peak), float32(SurgeFactor*peak))
}

// Loss returns the trial in which pods fail under the mean rate.
func Loss(s *Settings, mean float64, seed uint64) Trial {
	t := stress(s, seed, float32(mean))
	t.Loss = LossShare
	return t
}
