package routing

import (
	"cmp"
	"fmt"

	"github.com/troupe/troupe/envs/routing"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/store/config"
)

// Limits on flows. Those on bursts are in flowLine's tags too.
const (
	maxFlows        = 5000
	maxPeakToMean   = 1000
	maxBurstPackets = 100_000
)

// A pair is the ends of a route.
type pair struct {
	Source network.Name `json:"source"`
	Target network.Name `json:"target"`
}

func pairOf(source, target string) pair {
	return pair{Source: network.Name{Text: source}, Target: network.Name{Text: target}}
}

// A pairLine asks for a pair's route.
type pairLine struct {
	strictjson.Labelled

	ID network.Name `json:"id,omitzero" help:"Comes back in the answer."`
	pair
}

// A flowLine is a flow as users give it. What is printed for a flow is one too,
// so routes can be handed back as the ones now in place.
type flowLine struct {
	strictjson.Labelled

	ID network.Name `json:"id,omitzero" help:"Comes back in the answer."`
	pair
	PacketsPerS  float64        `json:"packets_per_s" range:"0,1e12"`
	PeakToMean   *float64       `json:"peak_to_mean,omitzero" range:"1,1000" help:"Its rate during a burst, over its mean rate. 1 is Poisson. Default: halfway from 1 to the run's --burst."`
	BurstPackets *float64       `json:"burst_packets,omitzero" range:"1,1e5" help:"Packets in a burst, on average. Default: 10."`
	Path         []network.Name `json:"path,omitzero" help:"Its present route, which it keeps unless another is clearly better."`

	Blocking *float64 `json:"blocking,omitzero" help:"Of an earlier answer that is handed back. It is no limit."`
	DelayMS  *float64 `json:"delay_ms,omitzero" help:"Of an earlier answer that is handed back. It is no limit."`
	TailMS   *float64 `json:"delay_p99_ms,omitzero" help:"Of an earlier answer that is handed back. It is no limit."`
	Reason   string   `json:"reason,omitzero" help:"Of an earlier answer that is handed back."`
}

// checkEcho refuses a figure that looks like a limit. An answer that is handed back has both, or a path.
func (l *flowLine) checkEcho(prefix string) error {
	const echo = "is part of an answer, and a flow has no limit of its own: "
	switch {
	case l.Path != nil:
		return nil
	case l.DelayMS != nil && l.Blocking == nil:
		return strictjson.Errorf(prefix+"delay_ms", echo+"remove it, and set the limit of all the routes")
	case l.TailMS != nil && l.DelayMS == nil:
		return strictjson.Errorf(prefix+"delay_p99_ms", echo+"remove it")
	case l.Blocking != nil && l.DelayMS == nil:
		return strictjson.Errorf(prefix+"blocking", echo+"remove it")
	}
	return nil
}

// burst returns what the line states, if anything.
func (l *flowLine) burst(prefix string) (routing.Burst, error) {
	switch {
	case l.PeakToMean == nil && l.BurstPackets != nil:
		return routing.Burst{}, strictjson.Errorf(prefix+"burst_packets", `needs "peak_to_mean", the flow's rate during a burst over its mean rate`)
	case l.PeakToMean == nil:
		return routing.Burst{}, nil
	case l.BurstPackets == nil || *l.PeakToMean == 1:
		return routing.Burst{PeakToMean: *l.PeakToMean, Packets: routing.UsualBurstPackets}, nil
	}
	return routing.Burst{PeakToMean: *l.PeakToMean, Packets: *l.BurstPackets}, nil
}

// ends returns a pair's nodes. A field's name in an error starts with the prefix.
func (t *topology) ends(prefix string, p pair) (source, target int, err error) {
	if source, err = network.Find(t.index, p.Source.Text); err != nil {
		return 0, 0, strictjson.Errorf(prefix+"source", "is wrong: %v", err)
	}
	if target, err = network.Find(t.index, p.Target.Text); err != nil {
		return 0, 0, strictjson.Errorf(prefix+"target", "is wrong: %v", err)
	}
	if source == target {
		return 0, 0, strictjson.Errorf(prefix+"target", "is the source too")
	}
	return source, target, nil
}

// usesLabel reports whether a pair that ends has found calls a node by anything but its id.
func (t *topology) usesLabel(p pair, source, target int) bool {
	return p.Source.Text != t.Nodes[source].ID || p.Target.Text != t.Nodes[target].ID
}

// walk returns the nodes of a path, which may not come to any twice.
func walk(names []network.Name, index map[string]int) (path []int32, err error) {
	seen := make(map[int]bool, len(names))
	for _, name := range names {
		i, err := network.Find(index, name.Text)
		if err != nil {
			return nil, err
		}
		if seen[i] {
			return nil, fmt.Errorf("it comes to %.40q twice", name.Text)
		}
		path = append(path, int32(i))
		seen[i] = true
	}
	return path, nil
}

func joins(path []int32, source, target int) bool {
	return len(path) > 1 && int(path[0]) == source && int(path[len(path)-1]) == target
}

// An asker is whom a route is for. Its zero value is a pair that has no id.
type asker struct {
	id          network.Name
	isFlow      bool
	packetsPerS float64
	burst       routing.Burst
	repeats     bool // an earlier one has the same route
}

// A flowSet has one flow for each pair, as a forwarding table has one entry. Each
// line with an id keeps its own share of that, and a pair's other lines have one between them,
// if they state the same bursts.
type flowSet struct {
	flows   []routing.Flow
	shares  []share
	byLabel bool

	unstated routing.Burst      // is taken for a line that states none, if another of its pair does
	byPair   map[[2]int]int     // into flows
	unnamed  map[unnamedKey]int // into shares
	merged   int
	lines    strictjson.Handwritten
	file     string // that it was read from, if any
}

type share struct {
	asker
	flow int
}

func newFlowSet(unstated routing.Burst) *flowSet {
	return &flowSet{unstated: unstated, byPair: map[[2]int]int{}, unnamed: map[unnamedKey]int{}}
}

// An unnamedKey is what lines without an id must have in common to be added up.
type unnamedKey struct {
	flow  int
	burst routing.Burst
}

// together returns the bursts of a flow with another's packets added to it.
func (s *flowSet) together(flow *routing.Flow, rate float64, burst routing.Burst) routing.Burst {
	if !flow.Burst.Stated() && !burst.Stated() || flow.PacketsPerS == 0 {
		return burst
	}
	mix := routing.MixOf(flow.PacketsPerS, cmp.Or(flow.Burst, s.unstated))
	added := routing.MixOf(rate, cmp.Or(burst, s.unstated))
	mix.Add(&added)
	return mix.Burst()
}

func (s *flowSet) add(t *topology, prefix string, line *flowLine) error {
	source, target, err := t.ends(prefix, line.pair)
	if err != nil {
		return err
	}
	if err := line.checkEcho(prefix); err != nil && !s.lines.Forgiving {
		return err
	}
	burst, err := line.burst(prefix)
	if err != nil {
		return err
	}
	s.byLabel = s.byLabel || t.usesLabel(line.pair, source, target)
	f, seen := s.byPair[[2]int{source, target}]
	switch {
	case seen:
		s.merged++
	case len(s.flows) == maxFlows:
		return strictjson.Errorf(prefix+"source", "starts a flow past the limit of %d", maxFlows)
	default:
		f = len(s.flows)
		s.byPair[[2]int{source, target}] = f
		s.flows = append(s.flows, routing.Flow{Source: source, Target: target})
	}
	flow := &s.flows[f]
	flow.Burst = s.together(flow, line.PacketsPerS, burst)
	flow.PacketsPerS += line.PacketsPerS
	if path, _ := walk(line.Path, t.index); flow.Path == nil && joins(path, source, target) { // or it was for a network that has since changed
		flow.Path = path
	}
	if line.ID.Text == "" {
		key := unnamedKey{flow: f, burst: burst}
		if i, seen := s.unnamed[key]; seen {
			s.shares[i].packetsPerS += line.PacketsPerS
			return nil
		}
		s.unnamed[key] = len(s.shares)
	}
	s.shares = append(s.shares, share{asker: asker{id: line.ID, isFlow: true, packetsPerS: line.PacketsPerS, burst: burst, repeats: seen}, flow: f})
	return nil
}

func (s *flowSet) notes() []string {
	notes := s.lines.Notes(s.file)
	if s.merged > 0 {
		notes = append(notes, fmt.Sprintf("Flows that share the route of an earlier one between the same nodes: %d.", s.merged))
	}
	return notes
}

func readFlows(file config.File, t *topology, unstated routing.Burst) (*flowSet, error) {
	s := newFlowSet(unstated)
	s.file = file.Name()
	s.lines.Forgiving = file.StoredBefore(madeup.StrictFormat)
	err := textfile.NewValues(file.Name(), file.Text).Each(func(text []byte) error {
		var line flowLine
		if err := s.lines.Decode(text, &line); err != nil {
			return err
		}
		return s.add(t, "", &line)
	})
	if err == nil && s.flows == nil {
		err = fmt.Errorf("%s has no flows", file.Name())
	}
	return s, err
}
