package upf

import "math"

// lengths estimates the mean length of a session, by Little's law: the time that
// sessions were open, over the number that ended.
//
// Taking sessions for shorter than they are sheds pods. So the last few readings
// may overrule the rest, but only back towards the setting.
type lengths struct{ all, recent endings }

// endings are sums that forget old readings.
type endings struct {
	due      float64 // sessions that would have ended, if they lasted Settings.Session
	ended    float64 // those that did
	evidence float64 // how many independent sessions those two rest on
}

const (
	leastEvidence = 2500 // sessions, short of which nothing is forgotten
	recentTimes   = 12   // as fast as the rest, the recent sums forget
	lengthBand    = 0.03 // the error that is put down to the measurement
	lengthSigmas  = 4    // and to chance, in standard errors

	// The limits of the estimate, as multiples of the setting.
	shortestLength, longestLength = 0.01, 1000

	// A pool that admits this many erlangs always has a session, so a gauge of 0 is not working.
	certainLoad = 16
)

// lengthWindow is in seconds. Sessions that are not exponential obey Little's law only over several lengths.
func (s *Settings) lengthWindow() float64 { return max(meanWindows*s.window(), 3*s.Session.Seconds()) }

// independent is the share of a reading's sessions that no earlier reading has shown.
func (s *Settings) independent() float64 { return s.share(s.span() + float64(2*s.Session.Seconds())) }

// priorWindows is how long the pool is taken to have been as its settings say, before its first reading.
const priorWindows = 0.5

// startLengths gives the first readings no more say than later ones have.
func startLengths(s *Settings, first Reading) lengths {
	due := float64(first.Sessions) * (priorWindows * s.window() / s.Session.Seconds())
	return lengths{all: endings{due: due, ended: due}}
}

func (l *lengths) add(s *Settings, r, last Reading) {
	admitted := r.admitted()
	open := float64(float64(r.Sessions+last.Sessions) / 2)
	if open == 0 && s.load(Reading{Arrivals: admitted}) > certainLoad {
		return
	}
	stopped := float64(max(last.Serving-r.Serving, 0)) / float64(max(last.Serving, 1))
	draining := float64(stopped * float64(last.Sessions)) // are no longer counted, but have not ended
	latest := endings{
		due:      float64(open * s.share(s.Session.Seconds())),
		ended:    float64(admitted+last.Sessions-r.Sessions) - draining,
		evidence: float64(2 * open * s.independent()),
	}
	forgotten := min(s.share(s.lengthWindow()), latest.evidence/leastEvidence)
	l.all.add(latest, forgotten)
	l.recent.add(latest, min(float64(recentTimes*forgotten), 1))

	atLeast := min(l.recent.estimate()/(1+l.recent.band()), 1)
	l.all.ended = min(l.all.ended, l.all.due/atLeast)
}

func (e *endings) add(latest endings, forgotten float64) {
	kept := 1 - forgotten
	e.due = float64(kept*e.due) + latest.due
	e.ended = float64(kept*e.ended) + latest.ended
	e.evidence = float64(kept*e.evidence) + latest.evidence
}

// estimate is the length as a multiple of Settings.Session.
func (e *endings) estimate() float64 {
	return min(max(e.due/max(e.ended, tiny), shortestLength), longestLength)
}

// band is the share by which the estimate may be off.
func (e *endings) band() float64 { return lengthBand + lengthSigmas/math.Sqrt(max(e.evidence, tiny)) }

// ratio is exactly 1 while the estimate is within a band of that, and all of the estimate at twice the band.
func (l *lengths) ratio() float64 {
	estimate := l.all.estimate()
	distance := min(max(estimate, 1/estimate)-1, 1)
	trust := min(max(distance/l.all.band()-1, 0), 1)
	return 1 + float64(trust*(estimate-1))
}
