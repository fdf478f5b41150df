package placement

import "github.com/troupe/troupe/internal/eval/compare"

var glossary = compare.Glossary{
	Trained:     "A placer that chooses a server for each network function (VNF) of a service chain, for the least delay within the network's capacities.",
	Today:       []string{nearestName, "first-fit"},
	TodayIs:     "is the better of the two usual greedy rules, and stands for what you run today",
	Unlearned:   []string{untrainedName, untrainedWorthName},
	UnlearnedIs: "is the same search with untrained weights",
	Methods: map[string]compare.Method{
		seq2seqName:   {Label: compare.TrainedPolicy, Meaning: "Neural networks draft placements, and a local search polishes the best."},
		"paper":       {Label: compare.TrainedPolicy, Meaning: "The published neural networks, which draft placements."},
		"no-polish":   {Label: "the policy without polish", Meaning: "The best of the drafts, with no local search."},
		"greedy":      {Label: "the policy's first guess", Meaning: "Each network's likeliest draft, with no local search."},
		untrainedName: {Label: "the untrained policy", Meaning: "The policy before any training."},
		exactName:     {Label: "the exact solver", Meaning: "Finds the least delay and proves it, unless it runs out of effort."},
		tabuName:      {Label: "tabu search", Meaning: "A local search that may pass through worse placements."},
		polishedName:  {Label: "polished nearest fit", Meaning: "Nearest fit, and then a local search."},
		nearestName:   {Label: "nearest fit", Meaning: "Puts each VNF on the server that adds the least delay."},
		"first-fit":   {Label: "first fit", Meaning: "Puts each VNF on the first server that has room."},

		policyName:         {Label: compare.TrainedPolicy, Meaning: "What was trained for requests that compete for capacity."},
		pricedName:         {Label: "the priced search", Meaning: "Weighs the learned worth of capacity, and may refuse a costly request."},
		"no-refusals":      {Label: "the policy without refusals", Meaning: "Accepts every request that fits."},
		untrainedWorthName: {Label: "the untrained pricing", Meaning: "The same search and refusals, with the prices that training starts from."},
	},
}
