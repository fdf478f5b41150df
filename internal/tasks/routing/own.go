package routing

import (
	"context"
	"fmt"
	"math"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/eval/usermethod"
)

// Admit implements task.Referee.
func (s *scenario) Admit(own *usermethod.Method) error {
	s.own = own
	return nil
}

// playOwn returns the user's routes between all pairs.
func (s *scenario) playOwn(ctx context.Context) (routes []*routing.Route, err error) {
	t := s.topology
	if s.own.IsFile() {
		return s.readOwn()
	}
	err = s.consult(ctx, t.names, func(ctx context.Context, steer routing.Steer) error {
		for source := range t.Nodes {
			var flows []routing.Flow
			for target := range t.Nodes {
				if target != source {
					flows = append(flows, routing.Flow{Source: source, Target: target})
				}
			}
			paths, err := steer(ctx, t.links, flows)
			if err != nil {
				return err
			}
			for f, path := range paths {
				routes = append(routes, &routing.Route{Source: source, Target: flows[f].Target, Path: path})
			}
		}
		return nil
	})
	return routes, err
}

func (s *scenario) readOwn() (routes []*routing.Route, err error) {
	type line struct {
		Path []network.Name `json:"path"`
	}
	seen := map[[2]int32]bool{}
	err = usermethod.Each(s.own, func(l *line) error {
		path, err := walk(l.Path, s.topology.index)
		switch {
		case err != nil:
			return strictjson.Errorf("path", "is wrong: %v", err)
		case len(path) == 0:
			return nil
		case len(path) == 1:
			return strictjson.Errorf("path", "has only one node")
		}
		ends := [2]int32{path[0], path[len(path)-1]}
		if seen[ends] {
			return strictjson.Errorf("path", "is the second from %.40q to %.40q", l.Path[0].Text, l.Path[len(path)-1].Text)
		}
		routes = append(routes, &routing.Route{Source: int(ends[0]), Target: int(ends[1]), Path: path})
		seen[ends] = true
		return nil
	})
	return routes, err
}

// A question asks a controller for its flows' paths. It has the links whenever they have changed.
type question struct {
	Links []linkLine `json:"links,omitzero"`
	Flows []flowLine `json:"flows"`
}

type linkLine struct {
	pair
	Load        float64 `json:"load"`
	Queue       int     `json:"queue"`
	PacketsPerS float64 `json:"packets_per_s"`
	SNRdB       float64 `json:"snr_db"`
	TravelMS    float64 `json:"delay_ms"`
}

// consult starts the user's program for a network with some nodes, and lets it steer.
func (s *scenario) consult(ctx context.Context, ids []string, use func(context.Context, routing.Steer) error) error {
	setup := struct {
		Task  string   `json:"task"`
		Nodes []string `json:"nodes"`
		routing.Limits
	}{name, ids, s.limits()}
	c := consultation{ids: ids, index: map[string]int{}}
	for i, id := range ids {
		c.index[id] = i
	}
	return s.own.Play(ctx, setup, func(ctx context.Context, session *usermethod.Session) error {
		c.session = session
		return use(ctx, c.steer)
	})
}

type consultation struct {
	session *usermethod.Session
	ids     []string
	index   map[string]int
	told    *routing.Network
}

func (c *consultation) pair(a, b int) pair { return pairOf(c.ids[a], c.ids[b]) }

func (c *consultation) question(n *routing.Network, flows []routing.Flow) question {
	q := question{Flows: []flowLine{}}
	if n != c.told {
		c.told = n
		q.Links = []linkLine{}
		for _, l := range n.Links {
			if !l.Dead && !math.IsInf(l.SNRdB, 0) {
				q.Links = append(q.Links, linkLine{
					pair:        c.pair(l.A, l.B),
					Load:        l.Load,
					Queue:       l.Queue,
					PacketsPerS: l.PacketsPerS,
					SNRdB:       l.SNRdB,
					TravelMS:    l.TravelMS,
				})
			}
		}
	}
	for _, flow := range flows {
		line := flowLine{pair: c.pair(flow.Source, flow.Target), PacketsPerS: flow.PacketsPerS}
		if flow.Burst.Stated() {
			line.PeakToMean = &flow.Burst.PeakToMean
			line.BurstPackets = &flow.Burst.Packets
		}
		for _, node := range flow.Path {
			line.Path = append(line.Path, network.Name{Text: c.ids[node]})
		}
		q.Flows = append(q.Flows, line)
	}
	return q
}

func (c *consultation) steer(_ context.Context, n *routing.Network, flows []routing.Flow) (paths [][]int32, err error) {
	var answer struct {
		Paths [][]network.Name `json:"paths"`
	}
	if err := c.session.Ask(c.question(n, flows), &answer); err != nil {
		return nil, err
	}
	if len(answer.Paths) != len(flows) {
		return nil, strictjson.Errorf("paths", "has %d for %d flows", len(answer.Paths), len(flows))
	}
	for f, names := range answer.Paths {
		path, err := walk(names, c.index)
		if flow := flows[f]; err == nil && path != nil && !joins(path, flow.Source, flow.Target) {
			err = fmt.Errorf("it must lead from %.40q to %.40q", c.ids[flow.Source], c.ids[flow.Target])
		}
		if err != nil {
			return nil, strictjson.Errorf(fmt.Sprintf("paths[%d]", f), "is wrong: %v", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
