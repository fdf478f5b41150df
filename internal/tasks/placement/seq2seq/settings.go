package seq2seq

import (
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/protocol"
)

// Limits on the size of a policy.
const maxHidden, maxModels = 256, 16

// Settings are the flags of training.
type Settings struct {
	Rounds       int     `default:"640" help:"Updates of each model."`
	Models       int     `default:"3" help:"Models, trained side by side from different weights. An answer is the best of them all."`
	Shards       int     `default:"2" help:"Shards of each model's round. Models × shards is the most actors that can work at once."`
	Batch        int     `default:"48" help:"Fresh requests in each model's round."`
	Tries        int     `default:"8" help:"Placements that are sampled of each request. Each is judged against the others and the learned baseline."`
	Hidden       int     `default:"32" help:"Width of the encoder's and the decoder's state."`
	Optimiser    string  `default:"muon" enum:"muon,adam" help:"How a gradient moves the weights: ${enum}. adam needs about three times the rounds, at a third of the learning rate."`
	LearningRate float64 `default:"0.013" help:"The optimiser's step size, which falls to 0."`
	Entropy      float64 `default:"0.1" help:"Weight of the bonus for a step's mean entropy, which sampling feeds on."`
	Busy         float64 `default:"0.4" help:"Share of the requests that meet a partly full network."`
	Mask         bool    `default:"true" negatable:"" help:"Offer the model only hosts that can take the VNF."`
	Penalty      float64 `default:"0.3" help:"What both Lagrange multipliers, of CPU and of bandwidth, start at."`
	PenaltyStep  float64 `default:"0.05" help:"Step of the multipliers' dual ascent. 0 keeps them fixed."`
}

// Check returns an error for the first setting that is out of range.
func (s *Settings) Check() error {
	err := validate.First(
		validate.Between("--rounds", s.Rounds, 1, 100_000_000), validate.Between("--models", s.Models, 1, maxModels),
		validate.Between("--batch", s.Batch, 1, 1<<16), validate.Between("--shards", s.Shards, 1, min(s.Batch, 1024)),
		validate.Between("--tries", s.Tries, 1, 256), validate.Between("--hidden", s.Hidden, 1, maxHidden),
		validate.Above("--learning-rate", s.LearningRate, 0, 1), validate.Between("--entropy", s.Entropy, 0, 10), validate.Between("--busy", s.Busy, 0, 1),
		validate.Between("--penalty", s.Penalty, 0, 100), validate.Between("--penalty-step", s.PenaltyStep, 0, 10),
	)
	if err != nil {
		return err
	}
	gradients := s.Models * s.Shards * 4 * NewModel(s.Hidden).Layout.Size
	return validate.Size("a round's gradients", gradients, protocol.MaxRoundBytes, "lower --shards, --models or --hidden")
}

// requests is how many a shard draws.
func (s *Settings) requests(shard int) int { return (s.Batch + shard/s.Models) / s.Shards }
