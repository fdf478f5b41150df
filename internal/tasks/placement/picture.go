package placement

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

const shownChains = 3

// Illustrate implements task.Illustrator.
func (e *evaluator) Illustrate(context.Context, *policyfile.File) ([]report.Picture, error) {
	chains := report.NetworkOf(e.InService())
	for i, o := range e.players[0].outcomes {
		if o.err != nil || len(chains.Routes) == shownChains {
			continue
		}
		r := &e.tests[i].Request
		route := report.Route{Name: fmt.Sprintf("%s, %.4g ms", e.tests[i].Given.ID.Text, e.model.Delay(r, o.hosts)), Nodes: e.model.Route(r, o.hosts)}
		for vnf, host := range o.hosts {
			route.Stops = append(route.Stops, report.Stop{Node: host, Name: fmt.Sprint("VNF ", vnf+1)})
		}
		chains.Routes = append(chains.Routes, route)
	}
	pictures := []report.Picture{{Title: "Chains on the network", Caption: "The first requests of the test, each as the policy placed it alone.", Network: chains}}
	if len(e.Loads) < 2 {
		return pictures, nil
	}

	load := report.Axis{Title: "load", Scale: report.Share}
	accepted := &report.Chart{X: load, Y: report.Axis{Title: "accepted", Scale: report.Share}}
	delay := &report.Chart{X: load, Y: report.Axis{Title: "mean delay (ms)"}}
	for m, method := range e.streams[0].contest.Entries {
		if method.Name == polishedName || method.Name == untrainedWorthName { // more lines than six are hard to tell apart
			continue
		}
		var shares, delays []float64
		for _, s := range e.streams[:len(e.Loads)] {
			shares = append(shares, s.contest.Entries[m].Figures[placedMeasure].Value)
			delays = append(delays, s.contest.Entries[m].Figures[delayMeasure].Value)
		}
		name := glossary.Row(method.Name).Name()
		accepted.Series = append(accepted.Series, report.Series{Name: name, X: e.Loads, Y: shares})
		delay.Series = append(delay.Series, report.Series{Name: name, X: e.Loads, Y: delays})
	}
	return append(pictures,
		report.Picture{Title: "Requests accepted online", Caption: "Every method meets the same arrivals and lifetimes.", Chart: accepted},
		report.Picture{Title: "Their delay", Caption: "As the network fills, chains go further for their hosts.", Chart: delay},
	), nil
}
