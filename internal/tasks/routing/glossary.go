package routing

import "github.com/troupe/troupe/internal/eval/compare"

var glossary = compare.Glossary{
	Trained:     "A router that chooses the paths that lose the fewest packets, within limits on signal quality (SNR) and delay. It has learnt how a link loses and delays packets.",
	Today:       []string{fewestHops},
	Unlearned:   []string{closedForm},
	UnlearnedIs: "is the same search with a textbook formula in place of all that was learnt",
	Methods: map[string]compare.Method{
		"irsml":    {Label: compare.TrainedPolicy, Meaning: "Searches for the least loss, by a model of links that was learnt from packets."},
		"paper":    {Label: compare.TrainedPolicy, Meaning: "The published method: Q-routing on a fitted model of links."},
		closedForm: {Label: "formula routing", Meaning: "Searches for the least loss, by the M/M/1/K queueing formula. It allows for bursts by tuned safety margins."},
		leastDelay: {Label: "least-delay routing", Meaning: "Takes the quickest path."},
		fewestHops: {Label: "shortest-path routing", Meaning: "Takes the path of fewest hops, whatever its load."},
	},
}
