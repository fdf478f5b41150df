package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/protocol"
)

// Sizes are what a method's memory and messages grow with.
type Sizes struct {
	ModelBytes   int // of the parameters
	StepBytes    int // of one step's experience
	TallyBytes   int // that a result has besides
	StateBytes   int // of one copy of the simulator, in a snapshot
	GradientRows int // in one gradient
}

// copyBytes is what a snapshot holds for each copy beside its state: a length, and the episode's rewards.
const copyBytes = 16

// StateBytes returns the size of a copy's state at the start of an episode.
func StateBytes[A envs.Action](simulator envs.SimulatorOf[A]) int {
	env := simulator.New()
	env.Reset(0)
	return len(codec.Marshal(env.State()))
}

// CheckSizes returns an error, which names the flags to change, if PPO on a
// simulator would be past a limit. The settings must have passed Check.
func (s Settings) CheckSizes(shape envs.Shape, stateBytes int) error {
	if err := s.checkAttention(shape); err != nil {
		return err
	}
	m := s.Model(shape)
	sizes := Sizes{
		ModelBytes:   4 * (m.policy.Size + m.critic.Size + 2*m.Observations),
		StepBytes:    4*m.Observations + m.maskWidth() + 16, // with the action, its chance, its advantage and its return
		TallyBytes:   16 * m.Observations,
		StateBytes:   stateBytes,
		GradientRows: min(s.Minibatch, s.RoundSteps()),
	}
	if m.Continuous {
		sizes.StepBytes += 4 * (m.Actions - 1)
	}
	if s.DPPO {
		sizes.GradientRows /= s.ShardCount()
	}
	return sizes.Check(s)
}

// Check is CheckSizes for any method whose rounds the settings describe.
func (z Sizes) Check(s Settings) error {
	experience := s.ShardSteps(0) * z.StepBytes
	snapshot := s.ShardEnvs(0) * (z.StateBytes + copyBytes)
	snapshots := s.Envs * (z.StateBytes + copyBytes)

	result := experience
	results := s.RoundSteps() * z.StepBytes
	resultRemedy := "raise --shards, or lower --envs or --horizon"
	roundRemedy := "lower --envs or --horizon"
	if s.DPPO {
		result = z.ModelBytes
		results = s.ShardCount() * z.ModelBytes
		resultRemedy = "raise --shards, or lower --envs or --hidden"
		roundRemedy = "lower --shards, --envs or --hidden"
	}
	return validate.First(
		validate.Size("the model", z.ModelBytes, protocol.MaxPayloadBytes, "lower --hidden"),
		validate.Size("a round's results and snapshots", results+snapshots, protocol.MaxRoundBytes, roundRemedy),
		validate.Size("a shard's result and snapshot", result+z.TallyBytes+snapshot, protocol.MaxPayloadBytes, resultRemedy),
		validate.Size("a shard's experience", experience, protocol.MaxRoundBytes, "raise --shards, or lower --envs or --horizon"),
		validate.Size("the parts of a gradient", nn.GradientBlocks(z.GradientRows)*z.ModelBytes, protocol.MaxRoundBytes, "lower --minibatch or --hidden"),
	)
}
