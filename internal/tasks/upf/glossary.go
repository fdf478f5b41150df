package upf

import "github.com/troupe/troupe/internal/eval/compare"

// recorded is the method that replays a trace's own replicas.
const recorded = "recorded"

var glossary = compare.Glossary{
	Trained:     "An autoscaler. It chooses how many pods to run, as few as it can while new sessions still find room. A session that finds none is blocked.",
	Today:       []string{kubernetes},
	TodayIs:     "stands for what you run today, with its settings tuned for this traffic",
	Unlearned:   []string{reactive, dailyRise, erlangB},
	UnlearnedIs: "is the best of the tuned rules, which need no learning",
	Methods: map[string]compare.Method{
		"ppo":      {Label: compare.TrainedPolicy, Meaning: "A neural network that sets the pods, trained by reinforcement learning."},
		"paper":    {Label: compare.TrainedPolicy, Meaning: "The published PPO agent, which adds or removes one pod at a time."},
		"dqn":      {Label: compare.TrainedPolicy, Meaning: "The published DQN agent, which adds or removes one pod at a time."},
		correction: {Label: compare.TrainedPolicy, Meaning: "The best tuned rule, with a learned correction to its margin."},
		reactive:   {Label: "the reactive rule", Meaning: "Pods for the recent peak of the load, plus a safety margin."},
		dailyRise:  {Label: "the daily-rise rule", Meaning: "The reactive rule, which also starts pods early for the usual daily rise."},
		erlangB:    {Label: "the Erlang-B rule", Meaning: "The fewest pods that the queueing formula allows for the recent load."},
		kubernetes: {Label: "Kubernetes' autoscaler", Meaning: "The Horizontal Pod Autoscaler (HPA), simulated with its real timing."},
		hpa:        {Label: "the simplified HPA", Meaning: "The HPA's formula alone, without its waiting and its caps."},
		fixed:      {Label: "the fixed pool", Meaning: "The same number of pods all the time."},
		recorded:   {Label: "the recorded scaling", Meaning: "The replicas that really ran, as your trace has them, on simulated sessions."},
	},
}

// promotionGlossary is for the contest between the policy in use and its successor.
var promotionGlossary = compare.Glossary{
	Subject: "current policy",
	Methods: map[string]compare.Method{
		current:   {Label: "the current policy", Meaning: "The method that is in use now."},
		retrained: {Label: "the retrained policy", Meaning: "The method that the new run deploys."},
	},
}
