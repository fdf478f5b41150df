package routing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Where a run folder keeps its completed scenario.
const (
	networkFile = "scenario/network.json"
	flowsFile   = "scenario/flows.jsonl"
	samplesFile = "scenario/samples.csv"
)

// A scenario is a network, its limits and its flows. What no file gives is generated.
type scenario struct {
	Network  config.File   `placeholder:"FILE" help:"A topology or a mesh. The attributes that it lacks are filled in."`
	Scope    network.Scope `embed:""`
	Nodes    int           `default:"50" help:"Nodes, if there is no --network."`
	MinSNR   float64       `name:"min-snr" default:"23" placeholder:"DB" help:"Least SNR of a link on a route (default: ${default})."`
	MaxDelay time.Duration `placeholder:"20ms" positive:"" help:"Longest mean delay of a route. Default: 20ms, or more if a network's own demands need it."`
	Flows    config.File   `placeholder:"FILE" group:"Your own flows" help:"Flows to send through the network, a line of JSON each, or a network file's own demands. Default: up to 50 light ones."`
	Demands  demandFlags   `embed:"" group:"Your own flows"`
	Trials   trialFlags    `embed:"" group:"The packet simulation"`

	topology *topology
	traffic  *flowSet
	reachMS  float64 // the limit on delay that its demands need, or 0
	seed     uint64
	own      *usermethod.Method // or nil

	plan *routing.Plan // the policy's, once it has been evaluated
}

const usualMaxDelayMS = 20

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (s *scenario) limits() routing.Limits {
	return routing.Limits{MinSNRdB: s.MinSNR, MaxDelayMS: cmp.Or(milliseconds(s.MaxDelay), max(s.reachMS, usualMaxDelayMS))}
}

func checkLimits(l routing.Limits) error {
	maxDelay := time.Duration(math.Round(l.MaxDelayMS * float64(time.Millisecond)))
	return validate.First(validate.Between("--min-snr", l.MinSNRdB, -100, 200), validate.Above("--max-delay", maxDelay, 0, time.Hour))
}

// Prepare implements task.Evaluator.
func (s *scenario) Prepare(seeds task.Seeds, log hclog.Logger) (err error) {
	if err := validate.First(checkLimits(s.limits()), validate.Between("--nodes", s.Nodes, 2, maxGenerated), s.Trials.check()); err != nil {
		return err
	}
	if err := s.Demands.check(s.Flows); err != nil {
		return err
	}
	s.seed = seeds.ScenarioSeed
	if s.Network.Path == "" {
		s.topology, err = generate(s.Nodes, s.seed)
	} else {
		s.topology, err = readTopology(s.Network, s.readNetwork)
	}
	if err != nil {
		return err
	}
	if s.Flows.Path == "" {
		s.traffic = &flowSet{flows: lightFlows(s.topology.links, s.limits(), s.Trials, random.New(s.seed, "flows"))}
		for f, flow := range s.traffic.flows {
			s.traffic.shares = append(s.traffic.shares, share{asker: asker{isFlow: true, packetsPerS: flow.PacketsPerS, burst: flow.Burst}, flow: f})
		}
	} else if s.traffic, err = s.Demands.readFlows(s.Flows, s.topology, s.Trials.unstated()); err != nil {
		return err
	}
	if hasDemands(s.Flows) && s.MaxDelay == 0 {
		s.reachMS = s.topology.reachMS(s.traffic)
		s.topology.notes = append(s.topology.notes, fmt.Sprintf("a route may take %g ms, which suits the demands' distances; --max-delay sets another limit", s.limits().MaxDelayMS))
	}
	s.topology.tell(log, s.traffic.notes()...)
	return nil
}

func (s *scenario) readNetwork(file config.File, attributes ...string) (*network.Network, error) {
	n, err := madeup.ReadAsTrained(file, attributes...)
	if err == nil {
		s.Scope.Apply(n)
	}
	return n, err
}

// lightFlows each take about a fiftieth of a typical link.
func lightFlows(n *routing.Network, limits routing.Limits, flags trialFlags, rng random.Source) []routing.Flow {
	links := slices.DeleteFunc(slices.Clone(n.Links), func(l routing.Link) bool { return !limits.Allow(l) })
	if len(links) == 0 {
		return nil
	}
	slices.SortFunc(links, func(a, b routing.Link) int { return cmp.Compare(a.PacketsPerS, b.PacketsPerS) })
	flows := routing.RandomFlows(n, limits, min(n.Nodes, 50), links[len(links)/2].PacketsPerS/50, rng)
	flags.state(flows)
	return flows
}

// tell logs how the network was read, and then some more.
func (t *topology) tell(log hclog.Logger, more ...string) {
	task.Tell(log, append(task.About(t.name, t.notes...), more...)...)
}

// keep writes the network and the flows, as files that the flags take.
// Generated flows state their bursts only for a policy that learns what those do.
func (s *scenario) keep(run *task.Run, withBursts bool) error {
	var lines []byte
	p := newPrinter(s.topology.named(s.traffic.byLabel))
	for _, share := range s.traffic.shares {
		flow := s.traffic.flows[share.flow]
		if s.Flows.Path == "" && !withBursts {
			share.burst = routing.Burst{}
		}
		lines = append(p.appendAsker(lines, flow.Source, flow.Target, share.asker), "}\n"...)
	}
	return validate.First(run.Keep(networkFile, s.topology.WriteJSON), run.Folder.Write(flowsFile, lines))
}
