package embedding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/online"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Where a run folder keeps its completed network, and the first stream of its test.
const (
	networkFile  = "scenario/network.json"
	requestsFile = "scenario/requests.jsonl"
)

// maxSample is the most requests that the actors are sent to draw from.
const maxSample = 4096

// A scenario is a network and a mix of requests. What no file gives is generated.
type scenario struct {
	Network  config.File   `placeholder:"FILE" help:"A topology. The attributes that it lacks are filled in."`
	Scope    network.Scope `embed:""`
	Requests config.File   `placeholder:"FILE" help:"A sample of requests, a line of JSON each. Training draws fresh streams like it."`
	Rate     float64       `default:"0" help:"Arrivals a second in the streams that are drawn. 0 is the sample's rate, or one that suits the network."`
	Streams  int           `default:"10" help:"Fresh streams to test on. 0 tests on the file itself, as does a file that the policy was not trained with."`
	Length   int           `default:"1000" help:"Requests in each of those streams."`
	Nodes    int           `default:"100" help:"Nodes of the generated Waxman network, if there is no --network."`

	seed uint64
	log  hclog.Logger

	*substrate `kong:"-"`
	atlas      *embedding.Atlas
	filling    filling
	mix        *embedding.Mix
	rate       float64
	streams    [][]entry // of the test, each in the order of its arrivals
}

func (s *scenario) check() error {
	leastStreams := 1
	if s.Requests.Path != "" {
		leastStreams = 0
	}
	if s.Rate != 0 {
		if err := validate.Between("--rate", s.Rate, 1e-9, 1e6); err != nil {
			return err
		}
	}
	return validate.First(
		validate.Between("--streams", s.Streams, leastStreams, 1000),
		validate.Between("--length", s.Length, 1, online.MaxRequests),
		validate.Between("--streams × --length", s.Streams*s.Length, 0, online.MaxRequests),
		validate.Between("--nodes", s.Nodes, 2, netfill.MaxNodes),
	)
}

// assemble reads what there are files for, and generates the rest. Unless it is given
// the scale of a trained policy, it sizes what it makes up to what it reads.
func (s *scenario) assemble(trained embedding.Scale) (err error) {
	var sample []entry
	if s.Requests.Path != "" {
		sample, err = decodeRequests(s.Requests, s.log)
		if err != nil {
			return err
		}
	}
	if err := s.assembleNetwork(cmp.Or(trained, scaleOfSample(sample))); err != nil {
		return err
	}
	if sample == nil {
		s.invent()
	} else if err := s.adopt(sample); err != nil {
		return err
	}
	if s.Streams > 0 {
		s.streams = s.draw(s.Streams, s.Length, random.New(s.seed, "tests"))
	}
	return nil
}

// assembleNetwork fills in a network to the scale of its requests, or else to its own.
func (s *scenario) assembleNetwork(scale embedding.Scale) (err error) {
	s.filling = filling{Seed: s.seed, Scale: cmp.Or(scale, embedding.UsualScale)}
	if s.Network.Path == "" {
		s.substrate, err = s.filling.waxman(s.Nodes)
		if err != nil {
			return err
		}
	} else {
		n, err := parseNetwork(s.Network)
		if err != nil {
			return err
		}
		s.Scope.Apply(n)
		s.filling.Scale = cmp.Or(scale, scaleOf(n))
		s.substrate, err = s.filling.complete(n)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Network.Name(), err)
		}
		task.Tell(s.log, s.Notes(s.Network.Name())...)
	}
	s.atlas = embedding.NewAtlas(s.model)
	return nil
}

// adopt makes a file the mix, and the only stream of the test.
func (s *scenario) adopt(sample []entry) error {
	s.resolveAll(sample)
	for _, e := range sample {
		if e.Fault != nil && s.Network.Path == "" {
			return fmt.Errorf("%w (without --network, the nodes are n0 to n%d, and have only cpu)", e.Fault, s.Nodes-1)
		}
		if e.Fault != nil {
			return e.Fault
		}
	}
	var stream []entry
	for _, i := range online.Order(sample) {
		stream = append(stream, sample[i])
	}
	s.streams = [][]entry{stream}
	s.mix = s.model.Mix(requestsOf(thinned(stream)))
	s.rate = s.mix.Rate
	if len(stream) > maxSample {
		s.rate = s.model.Mix(requestsOf(stream)).Rate
	}
	s.rate = cmp.Or(s.Rate, s.rate)
	return nil
}

// thinned returns at most maxSample requests of a stream. They are runs from all through it,
// each moved up in time to follow the last, so that they keep their bursts.
func thinned(stream []entry) []entry {
	if len(stream) <= maxSample {
		return stream
	}
	const run = 64
	const runs = maxSample / run
	var kept []entry
	var endS float64
	for i := range runs {
		from := 1 + i*(len(stream)-1-run)/(runs-1)
		earlierS := stream[from-1].Request.ArrivalS - endS
		for _, e := range stream[from : from+run] {
			e.Request.ArrivalS -= earlierS
			endS = e.Request.ArrivalS
			kept = append(kept, e)
		}
	}
	return kept
}

// invent makes the mix that of the Virne benchmark. Its Waxman case has 0.16 arrivals a second for
// 100 nodes, which ask for two thirds of the CPU and half of the bandwidth. A file's network gets as much load.
func (s *scenario) invent() {
	const waxmanRatePerNode, cpuLoad, mbpsLoad = 0.0016, 2.0 / 3, 0.5
	const gapS = 10 // any will do, since a stream scales the gaps
	rng := random.New(s.seed, "mix")
	sample := embedding.Invent(maxSample, s.filling.Scale, 1.0/gapS, &rng)
	s.mix = s.model.Mix(sample)
	s.rate = waxmanRatePerNode * float64(s.Nodes)
	if s.Network.Path != "" {
		var supply, demand float64
		for _, link := range s.model.Links {
			supply += link.Mbps
		}
		for _, r := range sample {
			for _, link := range r.Links {
				demand += link.Mbps
			}
		}
		s.rate = netfill.Rounded(min(cpuLoad*s.model.Room(sample), mbpsLoad*supply*maxSample/demand) / s.mix.LifetimeS)
	}
	s.rate = cmp.Or(s.Rate, s.rate, waxmanRatePerNode)
}

// draw returns fresh streams of a length.
func (s *scenario) draw(count, length int, rng random.Source) [][]entry {
	streams := make([][]entry, count)
	for i := range streams {
		for j, r := range s.mix.Stream(length, s.rate, &rng) {
			streams[i] = append(streams[i], s.entry(fmt.Sprintf("s%d-r%d", i+1, j), &r))
		}
	}
	return streams
}

func requestsOf(stream []entry) []embedding.Request {
	requests := make([]embedding.Request, len(stream))
	for i := range stream {
		requests[i] = stream[i].Request
	}
	return requests
}

// problem is the fingerprint of all that training and tuning draw their streams from.
func (s *scenario) problem() string {
	return task.Fingerprint(codec.Marshal(s.model.Network, s.mix.Sample, s.rate))
}

// keep writes the network and the test's first stream, as files that the flags take.
func (s *scenario) keep(run *task.Run) error {
	return validate.First(run.Keep(networkFile, s.WriteJSON), run.Keep(requestsFile, s.writeStream))
}

func (s *scenario) writeStream(w io.Writer) error {
	lines := json.NewEncoder(w)
	for _, e := range s.streams[0] {
		if err := lines.Encode(e.Given); err != nil {
			return err
		}
	}
	return nil
}
