// Command optima trains on problems whose best return is known, through the library and with
// its default settings. The table has that return as the baseline "optimum". Each problem
// panics if it is given an action that its mask or its bounds forbid.
//
//	go run ./bench/optima learner --problem cells
//	go run ./bench/optima learner --problem host
//	go run ./bench/optima learner --problem pole --recurrent
//
// optima.py has more of them, for Gymnasium.
package main

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
)

// episodeSteps is the length of an episode of cells or host.
const episodeSteps = 50

// A problem is one copy of a simulator, which knows its own best action.
type problem interface {
	envs.ContinuousEnv
	shape() envs.Shape
	best() []float32
}

type simulator struct {
	Problem string `enum:"cells,host,pole" default:"cells" help:"Which problem: ${enum}."`
}

func (s *simulator) problem() problem {
	switch s.Problem {
	case "cells":
		return new(cells)
	case "host":
		return new(host)
	}
	return newPole()
}

func (s *simulator) Shape() envs.Shape       { return s.problem().shape() }
func (s *simulator) New() envs.ContinuousEnv { return s.problem() }

func optimum(*simulator) troupe.InformedController[[]float32] {
	return func(_ []float32, _ []bool, clone func() envs.ContinuousEnv) []float32 {
		return clone().(problem).best()
	}
}

func main() {
	troupe.Main(troupe.Task[simulator, []float32]{
		Name:              "optima",
		Help:              "Train on a problem whose optimum is known.",
		InformedBaselines: map[string]func(*simulator) troupe.InformedController[[]float32]{"optimum": optimum},
	})
}

// drawMask allows each value with a chance of three in four, and one for certain.
func drawMask(allowed []bool, rng *envs.Random) {
	for i := range allowed {
		allowed[i] = rng.IntN(4) > 0
	}
	allowed[rng.IntN(len(allowed))] = true
}
