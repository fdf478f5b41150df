// Package ppo is proximal policy optimisation (Schulman et al., 2017) with a
// Lagrange multiplier for a constraint: the model, how experience is gathered,
// and the update, which in DPPO the actors share. Actors and the learner both call it;
// it knows nothing of them.
package ppo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/base/validate"
)

// Settings are the flags of every task that trains with PPO. A task gives its
// own defaults through the variables in the tags.
type Settings struct {
	Steps         int     `default:"${steps}" help:"Simulator steps to train for, rounded up to whole rounds."`
	Envs          int     `default:"${envs=64}" help:"Copies of the simulator."`
	Horizon       int     `default:"${horizon=128}" help:"Steps that each copy takes in a round."`
	Shards        int     `default:"${shards=16}" help:"Tickets in a round, and so the most actors that can help."`
	Lag           int     `default:"1" help:"1 lets actors work on the next round while the learner trains; 0 makes them wait, and learns more in a round. Left out, it is 0 in a run of under 100 rounds."`
	Hidden        []int   `default:"${hidden=64,64}" help:"Widths of the hidden layers."`
	Epochs        int     `default:"${epochs=4}" help:"Passes over each round's steps."`
	Minibatch     int     `default:"${minibatch=2048}" help:"Steps in one gradient."`
	LearningRate  float64 `default:"${learning_rate=0.001}" help:"Adam's step size."`
	Entropy       float64 `default:"${entropy=0.01}" help:"Weight of the entropy bonus."`
	Anneal        bool    `default:"true" negatable:"" help:"Lower the learning rate and the entropy bonus to 0 over the run. Left out, it is off if the learning rate × the run's minibatches is under 2."`
	Discount      float64 `default:"${discount=0.99}" help:"Discount γ of a step.${discount_note=}"`
	GAELambda     float64 `name:"gae-lambda" default:"${gae_lambda=0.95}" help:"λ of generalised advantage estimation."`
	PartsTail     float64 `default:"${parts_tail=0.5}" help:"If an action has several parts: the weight in an advantage of all that follows its own step. 1 is plain GAE, which is noisier."`
	Clip          float64 `default:"0.2" help:"How far the ratio of probabilities may leave 1."`
	MaxGradNorm   float64 `default:"0.5" help:"Length to which each network's gradient is shortened."`
	ReLU          bool    `name:"relu" help:"Use ReLU and Xavier's initial weights, in place of tanh and ours."`
	Attention     bool    `default:"${attention=false}" negatable:"" help:"If each action is described by a row of the observation: let each row attend to the allowed ones before it is scored."`
	Recurrent     bool    `default:"${recurrent=false}" negatable:"" help:"Give the policy and the critic a memory of the episode (a GRU), for a simulator that hides part of its state."`
	Unroll        int     `default:"${unroll=32}" help:"With --recurrent: the most steps that a gradient goes back through."`
	AverageReward float64 `placeholder:"α" help:"Learn from rewards less their average, which moves this share of the way to each round's. For use with --discount 1. Advantages are then not normalised."`

	DPPO       bool    `name:"dppo" default:"${dppo=false}" negatable:"" help:"Have actors run the epochs and send changes to the weights, so that the learner's work does not grow with the steps. The lag is then 0."`
	GlobalStep float64 `default:"${global_step=1}" help:"With --dppo: what the mean of the shards' changes is multiplied by."`
	Async      bool    `help:"With --dppo: apply each change as it arrives. The run is then not reproducible."`
	Staleness  int     `default:"32" help:"With --async: drop a change if more than this many others were applied while it was being learnt."`
}

// MaxMinibatch is the most steps in one gradient.
const MaxMinibatch = 1 << 20

// maxRoundSteps bounds the memory that a round takes.
const maxRoundSteps = 1 << 24

// Check returns an error that names the first setting out of its range.
func (s Settings) Check() error {
	if len(s.Hidden) == 0 || len(s.Hidden) > 8 {
		return fmt.Errorf("--hidden must list 1 to 8 widths, not %d", len(s.Hidden))
	}
	if s.Async && !s.DPPO {
		return errors.New("--async needs --dppo")
	}
	if s.Recurrent {
		if err := validate.Between("--unroll", s.Unroll, 1, 1<<12); err != nil {
			return err
		}
	}
	return validate.First(
		validate.Between("--steps", s.Steps, 1, 1e15),
		validate.Between("--envs", s.Envs, 1, 1<<16),
		validate.Between("--horizon", s.Horizon, 1, maxRoundSteps),
		validate.Between("--envs × --horizon", s.RoundSteps(), 1, maxRoundSteps),
		validate.Between("--shards", s.Shards, 1, 1<<12),
		validate.Between("--envs / --shards", s.Envs/max(s.Shards, 1), 0, 1<<12),
		validate.Between("--lag", s.Lag, 0, 1),
		validate.Between("each width in --hidden", slices.Min(s.Hidden), 1, 2048),
		validate.Between("each width in --hidden", slices.Max(s.Hidden), 1, 2048),
		validate.Between("--epochs", s.Epochs, 1, 1000),
		validate.Between("--minibatch", s.Minibatch, 1, MaxMinibatch),
		validate.Above("--learning-rate", s.LearningRate, 0, 1),
		validate.Between("--entropy", s.Entropy, 0, 100),
		validate.Between("--discount", s.Discount, 0, 1),
		validate.Between("--gae-lambda", s.GAELambda, 0, 1),
		validate.Between("--parts-tail", s.PartsTail, 0, 1),
		validate.Between("--average-reward", s.AverageReward, 0, 1),
		validate.Above("--clip", s.Clip, 0, 1),
		validate.Above("--max-grad-norm", s.MaxGradNorm, 0, 1e9),
		validate.Above("--global-step", s.GlobalStep, 0, 100),
		validate.Between("--staleness", s.Staleness, 0, 1<<16),
	)
}

// RoundSteps is how many simulator steps a round takes.
func (s Settings) RoundSteps() int { return s.Envs * s.Horizon }

// Rounds is how many rounds the run has.
func (s Settings) Rounds() int { return (s.Steps + s.RoundSteps() - 1) / s.RoundSteps() }

// Updates is how many times the parameters change.
func (s Settings) Updates() int {
	if s.Async {
		return s.Rounds() * s.ShardCount()
	}
	return s.Rounds()
}

// ShardCount is Shards, unless there are too few copies of the simulator for that.
func (s Settings) ShardCount() int { return min(s.Shards, s.Envs) }

// ShardEnvs is how many copies of the simulator a shard plays.
func (s Settings) ShardEnvs(shard int) int {
	return (s.Envs + s.ShardCount() - 1 - shard) / s.ShardCount()
}

// ShardSteps is how many simulator steps a shard takes in a round.
func (s Settings) ShardSteps(shard int) int { return s.ShardEnvs(shard) * s.Horizon }
