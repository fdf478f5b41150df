package usersim

import (
	"fmt"

	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
)

// glossary explains the methods that played a simulator. Of a user's baselines, only the names are known.
func glossary(simulator string, methods []played) compare.Glossary {
	g := compare.Glossary{
		Trained:     fmt.Sprintf("A policy that acts in the simulator “%s”, for the highest return: the sum of the simulator's rewards over an episode.", report.Printable(simulator)),
		TodayIs:     "is the strongest that you gave, and stands for what you run today",
		Unlearned:   []string{Random},
		UnlearnedIs: "is close to how the policy acts before it has learnt",
		Methods: map[string]compare.Method{
			Trained: {Label: compare.TrainedPolicy, Meaning: "A neural network, trained by reinforcement learning (PPO)."},
			Random:  {Label: "random choice", Meaning: "Takes any allowed action, by chance."},
		},
	}
	for _, p := range methods {
		if p.role == compare.Baseline && p.method != Random {
			g.Methods[p.method] = compare.Method{Label: "the baseline " + report.Printable(p.method), Meaning: "A rule that comes with the simulator."}
			g.Today = append(g.Today, p.method)
		}
	}
	if g.Today == nil {
		g.Today = []string{Random}
		g.TodayIs = "is the only baseline here, and a weak one. To compare what you run today, give it to policy eval as --controller"
	}
	return g
}
