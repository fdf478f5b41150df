package format1

import (
	"cmp"
	"time"
)

// Cartpole returns that task's job.
func (r *Run) Cartpole() *Job {
	return r.job("cartpole", Job{}, settings[ppoSpec[struct{}]](r, ""))
}

// Outside returns that task's job. The first release's adapter overlooked
// some of Gymnasium's masks, so a simulator may have seemed to have none.
func (r *Run) Outside(simulator Description) *Job {
	spec := settings[outsideSpec](r, "")
	spec.Simulator = simulator
	unmasked := spec
	unmasked.Simulator.Masked = false
	return r.job("outside", Job{Inputs: "the simulator's name, shape or bounds"}, spec, unmasked)
}

// UPF returns that task's job, given the traffic that it trains on.
func (r *Run) UPF(rowSeconds float64, rates []float32) *Job {
	simulator := settings[upfPaperSimulator](r, "")
	simulator.Traffic = upfTraffic{RowSeconds: rowSeconds, Rates: rates}
	ppo := settings[ppoSettings](r, "")
	ppo.Discount = cmp.Or(ppo.Discount, simulator.Settings.discount())
	seed := setting[uint64](r, "seed")
	job := Job{Inputs: "the trace"}

	switch setting[string](r, "agent") {
	case "paper":
		return r.job("upf as in the paper", job, ppoSpec[upfPaperSimulator]{Simulator: simulator, Settings: ppo, Seed: seed})
	case "dqn":
		dqn := settings[dqnSettings](r, "")
		dqn.Shared = ppo
		return r.job("upf with dqn", job, dqnSpec{Simulator: simulator, Settings: dqn, Seed: seed})
	default:
		ours := upfSimulator{Settings: simulator.Settings, Traffic: simulator.Traffic}
		return r.job("upf", job, ppoSpec[upfSimulator]{Simulator: ours, Settings: ppo, Seed: seed})
	}
}

// discount is the one that --discount 0 stood for.
func (s upfSettings) discount() float64 {
	step := s.DecideEvery * time.Duration(max(int(s.Session/(30*s.DecideEvery)), 1))
	delay := s.Boot + s.Session + s.Scrape + s.MetricDelay
	return 1 - 1/min(15+3*float64(delay)/float64(step), 500)
}

// Placement returns that task's job.
func (r *Run) Placement(network Network, mix []Request) *Job {
	spec := settings[placementSpec](r, "")
	spec.Network = network
	spec.Mix = mix
	return r.job("placement", Job{Inputs: "the network or the requests"}, spec)
}

// Routing returns that task's first job, which simulates links. The paper's preset
// simulated a range that suited the network. The second job depends on the fit.
func (r *Run) Routing(paperRange Range) *Job {
	spec := settings[surveySpec](r, "")
	spec.Survey.Range = Range{LeastLoad: 0.001, MostLoad: 32, LeastQueue: 1, MostQueue: 256}
	if setting[string](r, "preset") == "paper" {
		spec.Survey.Range = paperRange
		spec.Survey.Even = true
	}
	return r.job("routing-survey", Job{Stage: "links"}, spec)
}
