package cartpole

import "github.com/troupe/troupe/internal/eval/compare"

var glossary = compare.Glossary{
	Trained:     "A controller that pushes a cart left or right, to keep a pole upright on it for as long as it can.",
	Today:       []string{linear},
	TodayIs:     "is the usual controller for this problem, and stands for what you run today",
	Unlearned:   []string{atRandom},
	UnlearnedIs: "is how the policy acts before it has learnt",
	Methods: map[string]compare.Method{
		learned:  {Label: compare.TrainedPolicy, Meaning: "A neural network, trained by reinforcement learning (PPO)."},
		linear:   {Label: "the linear rule", Meaning: "Pushes by the sign of a fixed, weighted sum of positions and speeds."},
		atRandom: {Label: "random pushing", Meaning: "Pushes left or right at the toss of a coin."},
	},
}
