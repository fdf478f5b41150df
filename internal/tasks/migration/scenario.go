package migration

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Limits on a scenario.
const (
	maxChains, maxVNFs = 2000, 10_000
	maxChainVNFs       = 32
	maxFigures         = 2_000_000 // slots × chains
	maxValue           = netfill.MaxValue
	leastTest          = 10 // slots
)

// Where a run folder keeps its completed scenario.
const (
	networkFile = "scenario/network.json"
	chainsFile  = "scenario/chains.jsonl"
	trafficFile = "scenario/traffic.csv"
)

// fileFlags are a user's part of a scenario.
type fileFlags struct {
	Network config.File   `placeholder:"FILE" help:"A topology. The attributes that it lacks are filled in."`
	Scope   network.Scope `embed:""`
	Chains  config.File   `placeholder:"FILE" help:"Service chains, a line of JSON each."`

	Failures config.File `placeholder:"FILE" help:"When nodes and links are down, a line of JSON each."`
}

// A scenario is a network, its chains and their traffic. What no file gives is generated.
type scenario struct {
	fileFlags `embed:""`
	Series    trafficFlags `embed:"" group:"Your own traffic"`
	TestFrom  string       `group:"Your own traffic" placeholder:"T" help:"Time, or slot from 0, at which the test traffic starts. Default: after five sevenths."`

	Nodes      int           `default:"22" group:"What is generated" help:"Nodes, if there is no --network."`
	ChainCount int           `placeholder:"N" group:"What is generated" help:"Chains, if there is no --chains: the largest demands, if the traffic has those. Default: 30 for every 22 nodes."`
	Slots      int           `default:"4032" group:"What is generated" help:"Slots of five minutes, if there is no --traffic."`
	MaxDelay   time.Duration `placeholder:"30ms" positive:"" group:"What is generated" help:"Delay limit of a chain that has none of its own. Default: 30ms, or more for a demand between distant nodes."`

	Cost        migration.Settings `embed:"" group:"The cost"`
	Disruptions disruptions        `embed:"" group:"Failures and slow moves"`

	network *network.Network
	model   *migration.Model
	traffic migration.Traffic
	grid    *series.Table    // the times of the slots
	starts  []int            // its rows that follow a long gap
	seasons forecast.Seasons // of their calendar, if they follow one
	test    int              // the first test slot
	seed    uint64
	notes   []string           // on how the files were read
	own     *usermethod.Method // or nil

	trainedStep time.Duration // of the policy that is to act, which is also that of a file with one row
	givenHosts  []int         // as the chains file has them, with migration.AsPlanned where it has none

	extremes [2]int             // the slots whose hosts a recording keeps
	played   map[string]outcome // by Evaluate, for the pictures

	continued  bool // its traffic goes on from a state, which judges each figure by the past and refuses none
	validating bool // its test slots pick the method to deploy
	asTrained  bool // it is for training or its table, and not for acting
}

// Prepare implements task.Evaluator.
func (s *scenario) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(
		s.Cost.Check(), s.Disruptions.check(), validate.Between("--nodes", s.Nodes, 2, netfill.MaxNodes), validate.Between("--chain-count", s.ChainCount, 0, maxChains),
		validate.Between("--slots", s.Slots, 100, maxFigures), validate.Above("--max-delay", cmp.Or(s.MaxDelay, usualMaxDelay), 0, time.Hour),
	); err != nil {
		return err
	}
	s.asTrained = true
	err := s.assemble(seeds.ScenarioSeed)
	if err != nil {
		return err
	}
	if s.Network.Path != "" && s.Nodes != migration.PaperNodes || s.Chains.Path != "" && s.ChainCount != 0 {
		s.notes = append(s.notes, "--nodes and --chain-count size only what is generated, and not what a file gives")
	}
	s.notes = append(s.notes, s.Disruptions.notes()...)
	slots := s.traffic.Slots()
	if s.test, err = s.firstTestSlot(slots); err != nil {
		return err
	}
	if slots-s.test < leastTest {
		return fmt.Errorf("%s has %d slots to test on, and needs at least %d", s.grid.Name, slots-s.test, leastTest)
	}
	task.Tell(log, s.notes...)
	log.Info("scenario", "nodes", len(s.model.Nodes), "links", len(s.model.Links), "chains", len(s.model.Chains),
		"vnfs", len(s.model.Start()), "training_slots", s.test, "test_slots", slots-s.test)
	return nil
}

func usualTestSlot(slots int) int { return slots * 5 / 7 }

func (s *scenario) firstTestSlot(slots int) (int, error) {
	if s.TestFrom == "" {
		return usualTestSlot(slots), nil
	}
	slot, err := s.grid.Index(s.TestFrom)
	if err != nil {
		return 0, fmt.Errorf("--test-from: %w", err)
	}
	return slot, nil
}

const usualMaxDelay = 30 * time.Millisecond

// maxDelayMS is the limit of a chain that has none of its own.
func (s *scenario) maxDelayMS() float64 {
	return float64(cmp.Or(s.MaxDelay, usualMaxDelay)) / float64(time.Millisecond)
}

// chainCount is how many chains to make, if no file has them.
func (s *scenario) chainCount() int {
	usual := (s.model.Servers()*migration.PaperChains + migration.PaperNodes/2) / migration.PaperNodes
	return cmp.Or(s.ChainCount, min(usual, maxChains))
}

// addChains reads or makes the chains, and widens the links that had no capacity to suit them.
func (s *scenario) addChains(completed *completion) (err error) {
	switch {
	case s.Chains.Path != "":
		err = s.readChains(s.maxDelayMS())
	case s.hasDemands():
		err = s.chainDemands(completed.unsized)
	default:
		err = s.model.Invent(s.chainCount(), s.maxDelayMS(), s.seed)
	}
	if err != nil {
		return err
	}
	if s.Chains.Path != "" || !s.hasDemands() {
		s.model.Widen(completed.unsized, s.Chains.Path == "")
	}
	for i, link := range s.model.Links {
		completed.live[i].Attrs[network.Mbps] = link.Mbps
	}
	return nil
}

// assemble reads what there are files for, and generates the rest.
func (s *scenario) assemble(seed uint64) error {
	if err := s.assembleTraffic(seed); err != nil {
		return err
	}
	return s.disrupt()
}

// assembleTraffic is assemble for the network, the chains and their traffic.
func (s *scenario) assembleTraffic(seed uint64) (err error) {
	s.seed = seed
	switch {
	case s.Network.Path == "":
		s.network = netfill.Scatter(s.Nodes, seed)
	case s.asTrained:
		s.network, err = netfill.ReadAsTrained(s.Network, attributes...)
	default:
		s.network, err = netfill.Read(s.Network, attributes...)
	}
	if err != nil {
		return err
	}
	s.Scope.Apply(s.network)
	completed, err := complete(s.network, seed)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Network.Name(), err)
	}
	if s.Network.Path != "" {
		s.notes = completed.Notes(s.Network.Name())
	}

	completed.problem.Settings = s.Cost
	s.model = migration.NewModel(completed.problem)
	if err := s.readGrid(); err != nil {
		return err
	}
	if err := s.addChains(completed); err != nil {
		return err
	}

	if s.Series.Traffic.Path != "" {
		return s.readTraffic()
	}
	if s.Series.Given() {
		return errors.New("the flags for reading a series need --traffic")
	}
	if err := s.checkSize(s.Slots); err != nil {
		return err
	}
	s.traffic = s.model.Simulate(s.Slots, seed)
	s.grid = &series.Table{
		Name: "the generated traffic", Start: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Step: forecast.SliceStep,
		Columns: []series.Column{{Values: make([]float64, s.Slots)}},
	}
	return nil
}

// keep writes the scenario as files that the flags take.
func (s *scenario) keep(run *task.Run) error {
	return validate.First(run.Keep(networkFile, s.network.WriteJSON), run.Keep(chainsFile, s.writeChains), run.Keep(trafficFile, s.writeTraffic), s.keepFailures(run))
}
