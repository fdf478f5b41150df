// Package vecenv plays many copies of a simulator with one call, whatever its
// kind of action and wherever it runs. That is what makes a simulator in another
// process affordable. It knows nothing of policies.
package vecenv

import (
	"fmt"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Set is copies of a simulator, by number. A copy comes into being when it is
// first reset or loaded. After an error, every copy must be reset or loaded again.
type Set interface {
	Shape() envs.Shape
	Reset(copies []int, seeds []uint64) error
	// Observe is that of envs.Env, and sets every value.
	Observe(number int, observation []float32, allowed []bool)
	// Step takes a row of Width values for each copy. Its result is valid until the next call.
	Step(copies []int, actions []float32) ([]envs.Step, error)
	Save(copies []int) ([][]byte, error)
	Load(copies []int, states [][]byte) error
}

// A Voider is a Set in which a step may stand for nothing, as when a copy spends it on starting an
// episode. Such a step is given as an end. It is no episode's own, and nothing is to be learnt from it.
type Voider interface {
	// Void says which of the last Step's steps were void.
	Void() []bool
}

// Training and evaluation never share a seed, even in a simulator that uses only
// its low bits.

// TrainingSeed makes a seed from random bits.
func TrainingSeed(bits uint64) uint64 { return bits &^ 1 }

// EvaluationSeed makes a seed that TrainingSeed never does.
func EvaluationSeed(bits uint64) uint64 { return bits | 1 }

// Local is the Set of a simulator in this process.
type Local[A envs.Action] struct {
	simulator envs.SimulatorOf[A]
	shape     envs.Shape
	copies    []envs.EnvOf[A]
	steps     []envs.Step
}

// Of returns a set that has no copies yet.
func Of[A envs.Action](simulator envs.SimulatorOf[A]) *Local[A] {
	return &Local[A]{simulator: simulator, shape: simulator.Shape()}
}

// Shape implements Set.
func (l *Local[A]) Shape() envs.Shape { return l.shape }

// Envs returns the copies by number, for a caller that steps them one at a time.
func (l *Local[A]) Envs() []envs.EnvOf[A] { return l.copies }

func (l *Local[A]) env(number int) envs.EnvOf[A] {
	if missing := number + 1 - len(l.copies); missing > 0 {
		l.copies = append(l.copies, make([]envs.EnvOf[A], missing)...)
	}
	if l.copies[number] == nil {
		l.copies[number] = l.simulator.New()
	}
	return l.copies[number]
}

// Reset implements Set.
func (l *Local[A]) Reset(copies []int, seeds []uint64) error {
	for i, number := range copies {
		l.env(number).Reset(seeds[i])
	}
	return nil
}

// Observe implements Set.
func (l *Local[A]) Observe(number int, observation []float32, allowed []bool) {
	clear(observation) // so that what a simulator leaves out does not depend on the actor's past
	clear(allowed)
	l.copies[number].Observe(observation, allowed)
}

// Step implements Set.
func (l *Local[A]) Step(copies []int, actions []float32) ([]envs.Step, error) {
	l.steps = l.steps[:0]
	width := Width(l.shape)
	for i, number := range copies {
		step := l.copies[number].Step(Action[A](actions[i*width : (i+1)*width : (i+1)*width]))
		if !codec.Finite([]float64{step.Reward, step.Cost, step.Budget}) {
			return nil, fmt.Errorf("the simulator gave a step that is not finite: %+v", step)
		}
		l.steps = append(l.steps, step)
	}
	return l.steps, nil
}

// Save implements Set.
func (l *Local[A]) Save(copies []int) (states [][]byte, _ error) {
	for _, number := range copies {
		states = append(states, codec.Marshal(l.copies[number].State()))
	}
	return states, nil
}

// Load implements Set.
func (l *Local[A]) Load(copies []int, states [][]byte) error {
	for i, number := range copies {
		if err := codec.Unmarshal(states[i], l.env(number).State()); err != nil {
			return fmt.Errorf("the simulator's state: %w", err)
		}
	}
	return nil
}
