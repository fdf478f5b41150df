package embedding

import "github.com/troupe/troupe/internal/eval/compare"

var glossary = compare.Glossary{
	Trained: "An embedder that maps each arriving virtual network onto servers and paths, or refuses it. " +
		"It has learnt prices for capacity, so that room is left for later requests.",
	Today:       []string{grcName, tunedGRCName, nrmName},
	TodayIs:     "is the best of the usual heuristics, which rank servers by their free capacity, and stands for what you run today",
	Unlearned:   []string{handSetName, untrainedName},
	UnlearnedIs: "is the best version of the same search without learned prices",
	Methods: map[string]compare.Method{
		learnedName:    {Label: compare.TrainedPolicy, Meaning: "Searches for the cheapest embedding at learned prices."},
		noRefusalsName: {Label: "the policy without refusals", Meaning: "Accepts every request that it can embed."},
		untrainedName:  {Label: "the untrained search", Meaning: "The same search, with a price that rises as capacity runs out, and nothing tuned."},
		handSetName:    {Label: "the tuned search", Meaning: "The same search, with a tuned formula for its prices and refusals."},
		tunedGRCName:   {Label: "the tuned GRC ranking", Meaning: "The GRC ranking, tuned and free to take any path."},
		nrmName:        {Label: "the NRM ranking", Meaning: "Prefers servers with much CPU and much bandwidth around them (node resource metric)."},
		grcName:        {Label: "the GRC ranking", Meaning: "Prefers servers by a PageRank of free capacity (global resource capacity)."},
	},
}
