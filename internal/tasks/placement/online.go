package placement

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/online"
)

// A request meets what those before it left, so a sample is a stretch of arrivals, and not one.
const stretches = 8

var onlineMeasures = []compare.Measure{
	{Name: "share accepted", Higher: true, Unit: "%", Verb: "accepts", Less: "fewer requests", More: "more requests"},
	{Name: "mean delay", Unit: "ms"},
}

// carriedFigure is the place, after those of the measures, of the share of the CPU time that a method carried.
const carriedFigure = delayMeasure + 1

// A stream is a row of the online table.
type stream struct {
	name    string // its load, or fileStream
	contest *compare.Contest
}

// fileStream names the stream that a file's own times make.
const fileStream = "file"

// arrivals is --arrivals, or else enough requests for each stretch to fill the network.
func (e *evaluator) arrivals() int {
	const most = 4000
	if e.Arrivals > 0 {
		return e.Arrivals
	}
	return min(max(2*len(e.tests), int(stretches*e.model.Room(e.mix))), most)
}

// onlineMethods has the policy first. Each is played just as it would be deployed.
func (t *trained) onlineMethods(deployed string) []method {
	all := t.methods(1)
	methods := t.pricedMethods(1, true)
	if methods == nil {
		methods = []method{all[0]}
	}
	for _, m := range all {
		played := methods[0].name == m.name
		switch {
		case played:
		case m.name == deployed && (t.worth == nil || m.name == t.Online || m.name == exactName):
			m.role = compare.Baseline
			methods = append(methods, t.backed(m))
		case slices.Contains([]string{exactName, tabuName, polishedName, nearestName}, m.name):
			methods = append(methods, m)
		}
	}
	methods[0].alias = methods[0].key()
	methods[0].name = policyName
	return methods
}

// playStreams plays a fresh stream at each load, and the test itself if it has times.
func (e *evaluator) playStreams(ctx context.Context, a arena, methods []method) error {
	e.streams = nil
	var requests [][]entry
	for _, load := range e.Loads {
		entries := e.draw(e.arrivals(), random.New(e.seed, "online"))
		e.arrive(entries, load, random.New(e.seed, "arrivals"))
		requests = append(requests, entries)
		e.streams = append(e.streams, stream{name: fmt.Sprint(load)})
	}
	untimed := slices.ContainsFunc(e.tests, func(test entry) bool { return test.Given.ArrivalS == nil })
	if !untimed && (len(e.Loads) > 0 || e.own != nil) {
		var entries []entry
		for _, i := range online.Order(e.tests) {
			entries = append(entries, e.tests[i])
		}
		requests = append(requests, entries)
		e.streams = append(e.streams, stream{name: fileStream})
	}

	own := make([][]player, len(requests))
	for i, entries := range requests { // first, so that a fault in it is told at once
		if e.own == nil || e.own.IsFile() && e.streams[i].name != fileStream {
			continue
		}
		p, err := e.playOwnOnline(ctx, entries)
		if err != nil {
			return err
		}
		own[i] = []player{p}
		e.brokenOnline += p.broken()
	}
	return calls.Each(len(requests), func(i int) error {
		players, err := a.playOnline(ctx, requests[i], methods)
		if err == nil {
			e.streams[i].contest = e.onlineContest(requests[i], append(players, own[i]...))
		}
		return err
	})
}

// onlineContest has a sample of each measure for each stretch of the arrivals, which are in order.
// Its figures are the measures' means, and the share of the CPU time that was carried.
func (s *substrate) onlineContest(entries []entry, players []player) *compare.Contest {
	shared := make([]bool, len(entries))
	for i := range entries {
		shared[i] = !slices.ContainsFunc(players, func(p player) bool { return p.outcomes[i].err != nil && p.role != compare.Own })
	}
	contest := s.contest(entries, players)
	contest.Measures = onlineMeasures
	for m, p := range players {
		entry := &contest.Entries[m]
		var accepted, delays [stretches][]float64
		var tally placement.Tally
		for i := range entries {
			stretch := i * stretches / len(entries)
			placed := p.outcomes[i].err == nil
			tally.Add(&entries[i].Request, entries[i].Given.Stay(), placed)
			accepted[stretch] = append(accepted[stretch], entry.Samples[placedMeasure][i])
			if shared[i] && placed {
				delays[stretch] = append(delays[stretch], entry.Samples[delayMeasure][i])
			}
		}
		entry.Figures = []report.Estimate{
			placedMeasure: report.Exactly(tally.Accepted()),
			delayMeasure:  report.Exactly(stat.Mean(s.summarise(entries, p.outcomes).delays, nil)),
			carriedFigure: report.Exactly(tally.Carried()),
		}
		entry.Samples = [][]float64{means(accepted), means(delays)}
	}
	return contest
}

// means has NaN for a stretch without figures.
func means(figures [stretches][]float64) (means []float64) {
	for _, stretch := range figures {
		means = append(means, stat.Mean(stretch, nil))
	}
	return means
}
