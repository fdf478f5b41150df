package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/online"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Where a run folder keeps its completed network, and the requests of its test.
const (
	networkFile  = "scenario/network.json"
	requestsFile = "scenario/requests.jsonl"
)

// maxSample is the most requests of a file that the actors are sent to draw from.
const maxSample = 4096

// A scenario is a network and a mix of requests. What no file gives is generated.
type scenario struct {
	Network  config.File   `placeholder:"FILE" help:"A topology. The attributes that it lacks are filled in."`
	Scope    network.Scope `embed:""`
	Requests config.File   `placeholder:"FILE" help:"A sample of requests, a line of JSON each. Training draws fresh ones like them."`
	Tests    int           `default:"256" help:"Fresh requests to test on. 0 tests on the file's own, as does a file that the policy was not trained with."`

	Nodes    int `default:"24" group:"What is generated" help:"Nodes, if there is no --network."`
	Shortest int `default:"6" group:"What is generated" help:"Fewest VNFs in a chain, if there is no --requests."`
	Longest  int `default:"14" group:"What is generated" help:"Most VNFs in a chain. It is lowered on a network that could not hold two such."`

	seed uint64
	log  hclog.Logger

	*substrate `kong:"-"`
	filling    filling
	mix        placement.Mix
	tests      []entry
}

func (s *scenario) check() error {
	leastTests := 1
	if s.Requests.Path != "" {
		leastTests = 0
	}
	return validate.First(
		validate.Between("--tests", s.Tests, leastTests, online.MaxRequests), validate.Between("--nodes", s.Nodes, 2, netfill.MaxNodes),
		validate.Between("--longest", s.Longest, 1, placement.MaxVNFs), validate.Between("--shortest", s.Shortest, 1, placement.MaxVNFs),
	)
}

// assemble reads what there are files for, and generates the rest. Unless it is given
// the scale of a trained policy, it sizes what it makes up to what it reads.
func (s *scenario) assemble(trained placement.Scale) (err error) {
	var sample []entry
	if s.Requests.Path != "" {
		if sample, err = decodeRequests(s.Requests, s.log); err != nil {
			return err
		}
	}
	var n *network.Network
	if s.Network.Path == "" {
		n = netfill.Scatter(s.Nodes, s.seed)
	} else if n, err = netfill.ReadAsTrained(s.Network, attributes...); err != nil {
		return err
	}
	s.Scope.Apply(n)
	for _, e := range sample {
		s.mix = append(s.mix, placement.Request{Mbps: e.Given.Mbps, VNFs: e.Given.functions()})
	}
	own := scale(n)
	s.filling = filling{Seed: s.seed, Scale: cmp.Or(trained, s.mix.Scale(), own)}
	if s.substrate, err = s.filling.complete(n); err != nil {
		return fmt.Errorf("%s: %w", s.Network.Name(), err)
	}

	s.resolveAll(sample)
	for i, e := range sample {
		if e.Fault != nil && s.Network.Path == "" {
			return fmt.Errorf("%w (without --network, the nodes are n0 to n%d)", e.Fault, s.Nodes-1)
		} else if e.Fault != nil {
			return e.Fault
		}
		s.mix[i] = e.Request
	}
	if err := s.dropOfflineEnds(); err != nil {
		return err
	}
	s.tests = sample
	if sample == nil {
		s.invent(own)
	} else if rng := random.New(s.seed, "sample"); len(s.mix) > maxSample {
		random.Shuffle(&rng, s.mix)
		s.mix = s.mix[:maxSample]
	}
	if s.Tests > 0 {
		s.tests = s.draw(s.Tests, random.New(s.seed, "tests"))
	}
	if s.Tests > 0 && slices.ContainsFunc(sample, func(e entry) bool { return e.Given.MaxDelayMS != nil }) {
		task.Tell(s.log, s.Requests.Name()+": a max_delay_ms belongs to its own request, so the fresh ones have none; --tests 0 tests on the file's own")
	}
	if s.Network.Path != "" {
		task.Tell(s.log, s.Notes(s.Network.Name())...)
	}
	return nil
}

// dropOfflineEnds leaves out of the mix the requests that start or end at an offline node.
// Fresh ones like them could never be placed.
func (s *scenario) dropOfflineEnds() error {
	var kept placement.Mix
	var reason error
	for i := range s.mix {
		err := s.model.OfflineEnd(&s.mix[i])
		if err == nil {
			kept = append(kept, s.mix[i])
		}
		reason = cmp.Or(reason, err)
	}
	if reason == nil {
		return nil
	}
	if kept == nil {
		return fmt.Errorf("%s: every request has an end that is offline. Of the first: %w", s.Requests.Name(), reason)
	}
	task.Tell(s.log, fmt.Sprintf("%s: requests with an end that is offline, which cannot be placed: %d (first: %v)", s.Requests.Name(), len(s.mix)-len(kept), reason))
	s.mix = kept
	return nil
}

func (s *scenario) invent(scale placement.Scale) {
	usual := placement.Request{VNFs: []placement.VNF{{CPU: 0.6 * scale.CPU}}}
	longest := min(s.Longest, max(1, int(s.model.Room([]placement.Request{usual})/2)))
	s.mix = s.model.Invent(scale, min(s.Shortest, longest), longest, random.New(s.seed, "mix"))
}

func (s *scenario) draw(count int, rng random.Source) (fresh []entry) {
	for i := range count {
		fresh = append(fresh, s.entry(fmt.Sprint("test", i), s.mix.Draw(s.model, &rng)))
	}
	return fresh
}

// problem is the fingerprint of all that training and tuning draw their requests from.
func (s *scenario) problem() string { return task.Fingerprint(codec.Marshal(s.model.Network, s.mix)) }

// keep writes the network and the test's requests, as files that the flags take.
func (s *scenario) keep(run *task.Run) error {
	return validate.First(run.Keep(networkFile, s.WriteJSON), run.Keep(requestsFile, s.writeTests))
}

func (s *scenario) writeTests(w io.Writer) error {
	lines := json.NewEncoder(w)
	for _, e := range s.tests {
		if err := lines.Encode(e.Given); err != nil {
			return err
		}
	}
	return nil
}
