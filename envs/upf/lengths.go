package upf

import "math"

// lengths estimates the mean length of a session, by Little's law: the time that
// sessions were open, over the number that ended.
type lengths struct {
	// Sums that forget old readings.
	due      float64 // sessions that would have ended, if they lasted Settings.Session
	ended    float64 // those that did
	evidence float64 // how many independent sessions those two rest on
}

const (
	leastEvidence = 2500 // sessions, short of which nothing is forgotten
	lengthBand    = 0.03 // the error that is put down to the measurement
	lengthSigmas  = 4    // and to chance, in standard errors
	lengthLimit   = 16   // the most that the estimate differs from the setting, as a factor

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
	return lengths{due: due, ended: due}
}

func (l *lengths) add(s *Settings, r, last Reading) {
	admitted := max(r.Arrivals-r.Blocked, 0)
	open := float64(float64(r.Sessions+last.Sessions) / 2)
	if open == 0 && s.load(Reading{Arrivals: admitted}) > certainLoad {
		return
	}
	stopped := float64(max(last.Serving-r.Serving, 0)) / float64(max(last.Serving, 1))
	draining := float64(stopped * float64(last.Sessions)) // are no longer counted, but have not ended
	evidence := float64(2 * open * s.independent())

	kept := 1 - min(s.share(s.lengthWindow()), evidence/leastEvidence)
	l.due = float64(kept*l.due) + float64(open*s.share(s.Session.Seconds()))
	l.ended = float64(kept*l.ended) + float64(admitted+last.Sessions-r.Sessions) - draining
	l.evidence = float64(kept*l.evidence) + evidence
}

// ratio is the length as a multiple of Settings.Session. It is exactly 1 while the
// estimate is within a band of that, and all of the estimate at twice the band.
func (l *lengths) ratio() float64 {
	estimate := min(max(l.due/max(l.ended, tiny), 1.0/lengthLimit), lengthLimit)
	band := lengthBand + lengthSigmas/math.Sqrt(max(l.evidence, tiny))
	distance := min(max(estimate, 1/estimate)-1, 1)
	trust := min(max(distance/band-1, 0), 1)
	return 1 + float64(trust*(estimate-1))
}
