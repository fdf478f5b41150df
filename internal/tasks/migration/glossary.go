package migration

import "github.com/troupe/troupe/internal/eval/compare"

var glossary = compare.Glossary{
	Trained: "A planner that moves the network functions (VNFs) of service chains between servers before each time slot, from a forecast of the traffic. " +
		"It lowers a cost that adds up power, uneven load, violated chains and moves.",
	Today:       []string{thresholds, never},
	TodayIs:     "is the better of the two usual ways to run chains, and stands for what you run today",
	Unlearned:   []string{untrained, noLearning},
	UnlearnedIs: "plans from the same forecast, without the policy's training",
	Methods: map[string]compare.Method{
		worthAgent:  {Label: compare.TrainedPolicy, Meaning: "A search for moves on the forecast, which has learnt what they are worth in later slots."},
		dppoAgent:   {Label: compare.TrainedPolicy, Meaning: "A neural network that picks among the moves that a search offers on the forecast."},
		"paper":     {Label: compare.TrainedPolicy, Meaning: "The published agent, which picks a server for each VNF that must move."},
		noForecast:  {Label: "the policy without a forecast", Meaning: "The same method, trained on the last two slots' traffic instead."},
		untrained:   {Label: "the untrained policy", Meaning: "The policy with the random weights that its training began with."},
		noLearning:  {Label: "the search without learning", Meaning: "Makes the best move on the forecast, for as long as one pays."},
		localSearch: {Label: "the search on past traffic", Meaning: "The same search on the last two slots' traffic, with no forecast."},
		thresholds:  {Label: "the threshold rule", Meaning: "Moves load off servers and links that are too full, and empties idle servers."},
		never:       {Label: "never moving", Meaning: "Leaves every VNF where it started."},
		foresight:   {Label: "the search with foresight", Meaning: "Is told each slot's true traffic, and moves at once. No one can deploy it."},
	},
}
