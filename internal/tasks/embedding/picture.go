package embedding

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

const (
	replayed   = 1000 // requests of the first stream, at most
	shownLinks = 6    // of the request on the map, since so many routes have a colour each
)

// Illustrate implements task.Illustrator.
func (e *evaluator) Illustrate(ctx context.Context, _ *policyfile.File) ([]report.Picture, error) {
	stream := e.streams[0][:min(len(e.streams[0]), replayed)]
	cpu := report.Series{Name: "CPU"}
	bandwidth := report.Series{Name: "bandwidth"}
	picture := report.Picture{Title: "The network", Caption: "The policy embedded no request that is small enough to show.", Network: report.NetworkOf(e.InService())}
	var mostLinks int

	policy := e.players[0].open(e.atlas)
	b := e.model.NewBook()
	for i := range stream {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		r := &stream[i].Request
		found, err := e.model.Admit(b, r, policy)
		if err == nil && len(r.Links) >= mostLinks && len(r.Links) <= shownLinks {
			mostLinks = len(r.Links)
			picture = e.drawRequest(b, &stream[i], found)
		}
		cpu.X = append(cpu.X, r.ArrivalS-stream[0].Request.ArrivalS)
		cpu.Y = append(cpu.Y, inUse(b, e.model.OfNode(embedding.CPU, 0), len(e.model.Nodes)))
		bandwidth.Y = append(bandwidth.Y, inUse(b, e.model.OfLink(0), len(e.model.Links)))
	}

	when := report.Axis{Title: "time", Scale: report.Elapsed}
	if cpu.X[len(cpu.X)-1] == 0 {
		when = report.Axis{Title: "requests so far"}
		cpu.X = nil
	}
	bandwidth.X = cpu.X
	use := report.Picture{
		Title:   "Capacity in use",
		Caption: "What the policy's requests hold of the whole network, through the first stream.",
		Chart:   &report.Chart{X: when, Y: report.Axis{Title: "held", Scale: report.Share, FromZero: true}, Series: []report.Series{cpu, bandwidth}},
	}
	return []report.Picture{picture, e.drawTrade(), use}, nil
}

// inUse is the share that is held of some resources that follow each other in a book.
func inUse(b *book.Book, first, count int) float64 {
	var free, whole float64
	for i := first; i < first+count; i++ {
		free += b.Free()[i]
		whole += b.Whole()[i]
	}
	if whole == 0 {
		return 0
	}
	return 1 - free/whole
}

// drawRequest shows an embedding on the network as it then stands.
func (e *evaluator) drawRequest(b *book.Book, test *entry, found embedding.Embedding) report.Picture {
	n := report.NetworkOf(e.InService())
	n.NodeLoad = "CPU in use"
	n.LinkLoad = "bandwidth in use"
	for i := range n.Nodes {
		n.Nodes[i].Load = inUse(b, e.model.OfNode(embedding.CPU, i), 1)
	}
	for i := range n.Links {
		n.Links[i].Load = inUse(b, e.model.OfLink(i), 1)
	}
	for _, host := range found.Hosts {
		n.Nodes[host].Key = true
	}
	for i, link := range test.Request.Links {
		n.Routes = append(n.Routes, report.Route{
			Name:  fmt.Sprintf("VNF %d to %d, %.4g Mbit/s", link.From, link.To, link.Mbps),
			Nodes: e.model.Route(found.Hosts[link.From], found.Paths[i]),
		})
	}
	return report.Picture{
		Title:   "A request on the network",
		Caption: fmt.Sprintf("The request %s as the policy embedded it, while %d others held capacity. Its hosts are the squares.", test.Given.ID.Text, len(b.Leases())-1),
		Network: n,
	}
}

// drawTrade sets acceptance beside revenue, since a method can gain one by giving up the other.
func (e *evaluator) drawTrade() report.Picture {
	chart := &report.Chart{
		X: report.Axis{Title: "requests accepted", Scale: report.Share},
		Y: report.Axis{Title: "revenue earned, of all that was offered", Scale: report.Share},
	}
	for _, p := range e.players {
		if p.name == untrainedName || p.name == tunedGRCName { // more series than six are hard to tell apart
			continue
		}
		tallies := p.tallies
		if len(e.streams) == 1 {
			tallies = []embedding.Tally{embedding.Sum(tallies)}
		}
		series := report.Series{Name: p.name, Mark: report.Dots}
		for _, tally := range tallies {
			series.X = append(series.X, tally.Acceptance())
			series.Y = append(series.Y, tally.RevenueShare())
		}
		chart.Series = append(chart.Series, series)
	}
	return report.Picture{Title: "Acceptance and revenue", Caption: "A dot for each method on each stream. Higher and further right is better.", Chart: chart}
}
