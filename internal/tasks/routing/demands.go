package routing

import (
	"errors"
	"fmt"
	"math"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/demands"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/store/config"
)

// demandFlags say how a network file's own demands become flows.
type demandFlags struct {
	DemandScale float64 `placeholder:"X" help:"Multiply the demands of a network file that --flows names. Default: 1, unless no routing could carry them, and then what just fills the busiest link."`
}

// hasDemands reports whether a file of flows is a network or a matrix, and not lines of JSON.
func hasDemands(file config.File) bool {
	return file.Path != "" && !file.StoredBefore(madeup.StrictFormat) && network.Detect(file.Name(), file.Text)
}

func (d demandFlags) check(flows config.File) error {
	if d.DemandScale != 0 && !hasDemands(flows) {
		return errors.New("--demand-scale needs --flows with a network file's own demands")
	}
	return validate.Between("--demand-scale", d.DemandScale, 0, 1e12)
}

// readFlows takes lines of JSON, or a network file's own demands. It adds notes to the topology's.
func (d demandFlags) readFlows(file config.File, t *topology, unstated routing.Burst) (*flowSet, error) {
	if !hasDemands(file) {
		return readFlows(file, t, unstated)
	}
	loads, err := t.readDemands(file)
	if err != nil {
		return nil, err
	}
	scale := d.DemandScale
	if scale == 0 {
		scale = t.bearableScale(loads)
	}
	s := newFlowSet(unstated)
	s.file = file.Name()
	for _, load := range loads {
		line := flowLine{pair: pairOf(t.Nodes[load.ends[0]].ID, t.Nodes[load.ends[1]].ID), PacketsPerS: min(scale*load.packetsPerS, maxRate)}
		if err := s.add(t, "", &line); err != nil {
			return nil, fmt.Errorf("%s has %d demands, past the limit of %d flows", file.Name(), len(loads), maxFlows)
		}
	}
	t.notes = append(t.notes, fmt.Sprintf("demands that become flows, at 1,500 bytes a packet: %d", len(loads)))
	if d.DemandScale == 0 && scale != 1 {
		t.notes = append(t.notes, fmt.Sprintf("no routing could carry the demands, so all are multiplied by %g, at which "+
			"routes of least delay just fill the busiest link; --demand-scale 1 takes them as they are", scale))
	}
	return s, nil
}

// A demandLoad is a demand between two nodes of a topology.
type demandLoad struct {
	ends        [2]int
	packetsPerS float64
}

func (t *topology) readDemands(file config.File) (loads []demandLoad, _ error) {
	all, err := demands.Parse(file.Name(), file.Text)
	if err != nil {
		return nil, err
	}
	finder := demands.NewFinder(t.Network)
	var outside int
	for _, d := range all {
		ends, err := finder.Ends(d.Source, d.Target)
		switch {
		case errors.Is(err, demands.ErrLeftOut):
			outside++
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		case d.Mbps > 0 && ends[0] != ends[1]:
			loads = append(loads, demandLoad{ends: ends, packetsPerS: rateOf(d.Mbps)})
		}
	}
	if loads == nil {
		return nil, fmt.Errorf("%s has no demands between two nodes of the network: give flows, a line of JSON each", file.Name())
	}
	if outside > 0 {
		t.notes = append(t.notes, fmt.Sprintf("demands with an end outside the largest component, left out: %d", outside))
	}
	return loads, nil
}

// A lane is a link that is alive, with what its own load leaves free in each direction.
type lane struct {
	paths.Edge
	spare float64 // packets a second
}

// lanes have the delay of a packet that finds one other ahead of it.
func (t *topology) lanes() (lanes []lane) {
	const leastSpare = 0.05 // of a link that its own load already fills
	for _, l := range t.links.Links {
		if !l.Dead {
			edge := paths.Edge{A: l.A, B: l.B, DelayMS: l.TravelMS + 2000/l.PacketsPerS}
			lanes = append(lanes, lane{Edge: edge, spare: max(1-l.Load, leastSpare) * l.PacketsPerS})
		}
	}
	return lanes
}

// quickest returns the paths of least delay over some lanes, or of fewest hops.
func (t *topology) quickest(lanes []lane, byHops bool) *paths.Table {
	edges := make([]paths.Edge, len(lanes))
	for i, l := range lanes {
		edges[i] = l.Edge
		if byHops {
			edges[i].DelayMS = 1
		}
	}
	return paths.New(len(t.Nodes), edges)
}

// overloaded reports whether no routing could carry some demands: they are more than
// the links of one of their ends have room for, or more than all the links have.
func (t *topology) overloaded(lanes []lane, loads []demandLoad) bool {
	room := make([][2]float64, len(t.Nodes)) // to send, and to receive
	var total float64
	for _, l := range lanes {
		for way := range 2 {
			room[l.A][way] += l.spare
			room[l.B][way] += l.spare
			total += l.spare
		}
	}
	hops := t.quickest(lanes, true)
	for _, load := range loads {
		route := hops.Edges(load.ends[0], load.ends[1])
		if len(route) == 0 { // no scale would help it
			continue
		}
		total -= float64(float64(len(route)) * load.packetsPerS)
		for way, node := range load.ends {
			room[node][way] -= load.packetsPerS
			if room[node][way] < 0 {
				return true
			}
		}
	}
	return total < 0
}

// bearableScale is 1 for demands that the network may be able to carry. SNDlib's are mostly
// for a network that is yet to be built, and are many times what its links have room for.
func (t *topology) bearableScale(loads []demandLoad) float64 {
	lanes := t.lanes()
	if !t.overloaded(lanes, loads) {
		return 1
	}
	routes := t.quickest(lanes, false)
	carried := make([][2]float64, len(lanes)) // from A, and from B
	busiest := 1.0
	for _, load := range loads {
		at := load.ends[0]
		for _, i := range routes.Edges(at, load.ends[1]) {
			way := 0
			if at == lanes[i].B {
				way = 1
			}
			carried[i][way] += load.packetsPerS
			busiest = max(busiest, carried[i][way]/lanes[i].spare)
			at = lanes[i].A + lanes[i].B - at
		}
	}
	return madeup.Rounded(1 / busiest)
}

// reachMS is a limit on delay that leaves every flow a choice of routes: half as much again
// as the slowest of their quickest ones takes, rounded up to 5 ms.
func (t *topology) reachMS(flows *flowSet) float64 {
	routes := t.quickest(t.lanes(), false)
	var slowest float64
	for _, flow := range flows.flows {
		if len(routes.Edges(flow.Source, flow.Target)) > 0 {
			slowest = max(slowest, routes.DelayMS(flow.Source, flow.Target))
		}
	}
	return 5 * math.Ceil(1.5*slowest/5)
}
