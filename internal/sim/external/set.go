package external

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A Set is the vecenv.Set of a program. After a fault the program is ended, and
// the next Reset or Load starts it again.
type Set struct {
	vecenv.Description
	Notes        []string // what the program has said of itself
	Constrained  bool     // whether any step so far has had a cost or a budget
	MetricsFault error    // the first in asking for them, which also ends every later request
	greeting     greeting // of the program that is running

	ctx      context.Context
	program  Program
	stderr   io.Writer
	process  *subprocess.Process // nil after a fault
	copies   map[int]*played
	answered map[string]bool // the kinds of request that it has answered
	shards   int             // if it runs free, and otherwise 0
	scratch  []byte
}

// played is what is known of one of the program's copies.
type played struct {
	episode
	observation     []float32
	allowed         []bool
	ended           bool // with its last step
	hasEnded        bool // with any step since its seed
	sumWithoutMasks uint32
}

// Open starts a program, which the context's end kills. Its standard error goes to
// stderr, which may be nil.
func Open(ctx context.Context, program Program, stderr io.Writer) (*Set, error) {
	if err := program.Check(); err != nil {
		return nil, err
	}
	s := &Set{ctx: ctx, program: program, stderr: stderr, answered: map[string]bool{}}
	g, err := s.start()
	if err != nil {
		return nil, s.fault(err)
	}
	s.Description = g.Description
	s.Notes = g.Notes
	s.greeting = g
	return s, nil
}

func (s *Set) start() (g greeting, err error) {
	cmd := s.program.command()
	cmd.Stderr = s.stderr
	s.copies = map[int]*played{}
	if s.process, err = subprocess.Start(s.ctx, cmd); err != nil {
		return g, err
	}
	return s.greet()
}

// fault ends the program, whose state is no longer known.
func (s *Set) fault(err error) error {
	_ = s.Close()
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return fmt.Errorf("the simulator %w", err)
}

// Close ends the program. It never fails.
func (s *Set) Close() error {
	if s.process != nil {
		s.process.Close()
	}
	s.process = nil
	s.copies = nil
	return nil
}

// RunFree gives up snapshots. Of the copies of so many shards, the program then
// holds one shard's worth, which run on from each ticket into the next.
func (s *Set) RunFree(shards int) { s.shards = shards }

// own returns the program's number for a copy.
func (s *Set) own(number int) int { return number / max(s.shards, 1) }

// do sends a request, and takes note of what the copies then show.
func (s *Set) do(r request) (*reply, error) {
	if s.MetricsFault != nil {
		return nil, s.MetricsFault
	}
	if s.process == nil {
		g, err := s.start()
		if err != nil {
			return nil, s.fault(err)
		}
		if !g.Fits(s.Description) || g.Snapshots != s.greeting.Snapshots {
			return nil, s.fault(fmt.Errorf("has changed from %v to %v", s.Description, g.Description))
		}
		s.greeting = g
	}
	r.Copies = slices.Clone(r.Copies)
	for i, number := range r.Copies {
		r.Copies[i] = s.own(number)
	}
	answer, err := s.ask(&r)
	if err != nil {
		return nil, s.fault(err)
	}
	if r.Do == "save" || r.Do == "metrics" {
		return answer, nil
	}
	for i := range r.Copies {
		if r.Do != "step" {
			s.copies[r.Copies[i]] = new(played)
		}
		c := s.copies[r.Copies[i]]
		c.observation = answer.Observations[i]
		if s.Masked {
			c.allowed = answer.Allowed[i]
		}
		s.witness(c, answer, i)
	}
	return answer, nil
}

// Shape implements vecenv.Set.
func (s *Set) Shape() envs.Shape { return s.Description.Shape }

// seedBits fit a signed 32-bit integer, which every language's generator takes.
const seedBits = 1<<31 - 1

// Reset implements vecenv.Set.
func (s *Set) Reset(copies []int, seeds []uint64) error {
	return s.reset(request{Copies: copies}, seeds)
}

func (s *Set) reset(r request, seeds []uint64) error {
	r.Do = "reset"
	for _, seed := range seeds {
		r.Seeds = append(r.Seeds, seed&seedBits)
	}
	if _, err := s.do(r); err != nil {
		return err
	}
	for i, number := range r.Copies {
		s.copies[s.own(number)].Seed = r.Seeds[i]
	}
	return nil
}

// Observe implements vecenv.Set.
func (s *Set) Observe(number int, observation []float32, allowed []bool) {
	c := s.copies[s.own(number)]
	copy(observation, c.observation)
	copy(allowed, c.allowed)
}

// Step implements vecenv.Set. A copy may come more than once.
func (s *Set) Step(copies []int, actions []float32) ([]envs.Step, error) {
	return s.step(request{Copies: copies}, actions)
}

func (s *Set) step(r request, actions []float32) ([]envs.Step, error) {
	width := vecenv.Width(s.Shape())
	r.Do = "step"
	r.rows = actions[:len(r.Copies)*width]
	if s.Continuous {
		r.rows = nil
		for i := range r.Copies {
			r.rows = append(r.rows, s.Scale(actions[i*width:(i+1)*width])...)
		}
	}
	answer, err := s.do(r)
	if err != nil {
		return nil, err
	}
	s.Constrained = s.Constrained || len(answer.Budgets) > 0
	steps := make([]envs.Step, len(r.Copies))
	for i, number := range r.Copies {
		steps[i] = answer.step(i)
		c := s.copies[s.own(number)]
		c.ended = steps[i].Terminated || steps[i].Truncated
		c.hasEnded = c.hasEnded || c.ended
		if s.Replays() {
			c.Actions = append(c.Actions, actions[i*width:(i+1)*width]...)
		}
	}
	return steps, nil
}

func (a *reply) step(i int) envs.Step {
	step := envs.Step{Reward: a.Rewards[i], Terminated: a.Terminated[i], Truncated: a.Truncated[i]}
	step.Instant = len(a.Instant) > 0 && a.Instant[i]
	if len(a.Costs) > 0 {
		step.Cost = a.Costs[i]
		step.Budget = a.Budgets[i]
	}
	return step
}

// Replays reports whether a copy that is not where its snapshot has it must play its episode again.
func (s *Set) Replays() bool { return !s.greeting.Snapshots && s.shards == 0 }

// Save implements vecenv.Set.
func (s *Set) Save(copies []int) ([][]byte, error) {
	states := make([][]byte, len(copies))
	switch {
	case s.shards > 0:
		return states, nil
	case s.Replays():
		return s.episodes(copies)
	}
	answer, err := s.do(request{Do: "save", Copies: copies})
	if err != nil {
		return nil, err
	}
	for i, state := range answer.States {
		states[i] = []byte(state)
	}
	return states, nil
}

// Load implements vecenv.Set.
func (s *Set) Load(copies []int, states [][]byte) (err error) {
	if s.greeting.Snapshots && s.shards == 0 {
		r := request{Do: "load", Copies: copies}
		for _, state := range states {
			r.States = append(r.States, string(state))
		}
		_, err = s.do(r)
		return err
	}
	for i := range copies {
		if s.Replays() {
			err = s.replay(copies[i], states[i])
		} else if s.copies[s.own(copies[i])] == nil {
			err = s.Reset(copies[i:i+1], []uint64{vecenv.TrainingSeed(rand.Uint64())})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
