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
	if err := validate.First(s.checkAttention(shape), s.checkRecurrent(shape)); err != nil {
		return err
	}
	m := s.Model(shape)
	minibatch := min(s.Minibatch, s.RoundSteps())
	if s.DPPO {
		minibatch /= s.ShardCount()
	}
	samples := max(minibatch/m.cutting.length, 1)
	sizes := Sizes{
		ModelBytes:   4 * (m.policy.Size + m.critic.Size + 2*m.Observations),
		StepBytes:    (m.lengths(s.Horizon).bytes() + s.Horizon - 1) / s.Horizon,
		TallyBytes:   16 * m.Observations,
		StateBytes:   stateBytes + m.carriedBytes(),
		GradientRows: samples,
	}
	if err := sizes.Check(s); err != nil || !s.Recurrent {
		return err
	}
	steps := min(samples, nn.PassRows) * m.cutting.length
	return validate.Size("a pass through time", steps*s.passBytes(m), maxPassBytes, "lower --unroll, --minibatch or --hidden")
}

// maxPassBytes bounds the tape on which a core takes whole sequences forward and back.
const maxPassBytes = 1 << 30

// passBytes is about what that tape holds for each step: the values of every layer, and their gradients.
func (s Settings) passBytes(m *Model) int {
	values := 2*m.Observations + 5*m.memoryWidth + 3*m.scores()
	if hasSeveralParts(m.Shape) {
		values += 2*m.Seen() + m.longestAlike().parts*(sharedWidth+mostOverlap)
	}
	for _, width := range s.Hidden {
		values += width
	}
	return 2 * 4 * values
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
