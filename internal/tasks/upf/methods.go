package upf

import (
	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/eval/compare"
)

// A method is a controller that can be evaluated or deployed.
type method struct {
	name     string
	role     compare.Role
	acting   upf.Tuned[upf.Family]
	tuned    upf.Best[upf.Family] // by each upf.Measure, to be adjusted to another method's blocking
	deployed bool                 // by training
}

// The agent that corrects a rule, and the baselines.
const (
	correction = "correction"
	reactive   = "reactive"
	dailyRise  = "daily-rise"
	erlangB    = "erlang-b"
	kubernetes = "kubernetes"
	hpa        = "hpa"
	fixed      = "fixed"
)

func baseline[F upf.Family](name string, best upf.Best[F], measure upf.Measure) method {
	m := method{name: name}
	for i, t := range best {
		m.tuned[i] = upf.Tuned[upf.Family]{Family: t.Family, Dial: t.Dial}
	}
	m.acting = m.tuned[measure]
	return m
}

func only(name string, role compare.Role, family upf.Family, dial float64) method {
	tuned := upf.Tuned[upf.Family]{Family: family, Dial: dial}
	return method{name: name, role: role, acting: tuned, tuned: upf.Best[upf.Family]{tuned, tuned}}
}

// with returns the policy and its baselines, of which those that look ahead do so through a Lookahead.
func (t *Trained) with(lookahead *upf.Lookahead) *Trained {
	s := &t.saved
	policy := t.methods[0]
	if corrected, ok := policy.acting.Family.(upf.Corrected); ok {
		corrected.Lookahead = lookahead
		policy = only(policy.name, policy.role, corrected, 0)
	}
	with := *t
	with.networks.Lookahead = lookahead
	with.methods = append([]method{policy}, s.rules(lookahead)...)
	if b := s.Baselines; b != nil {
		with.methods = append(with.methods,
			baseline(erlangB, b.Erlang, s.Measure),
			baseline(kubernetes, b.Kubernetes, s.Measure),
			baseline(hpa, b.HPA, s.Measure),
			baseline(fixed, b.Fixed, s.Measure))
	}
	for i := range with.methods {
		with.methods[i].deployed = with.methods[i].name == t.Deployed
	}
	return &with
}

// rules returns the baselines that a correction starts from. Each acts as the policy does before it has learnt.
func (s *saved) rules(lookahead *upf.Lookahead) []method {
	if s.Rules == nil {
		return nil
	}
	untrained := upf.Corrected{Reacting: s.Rules.Reactive.Mode(s.Measure)}
	reacting := baseline(reactive, s.Rules.Reactive.Best, s.Measure)
	reacting.acting = upf.Tuned[upf.Family]{Family: untrained}
	if s.Rules.DailyRise == nil {
		return []method{reacting}
	}

	best := s.Rules.DailyRise.Best
	for i := range best {
		best[i].Family.Lookahead = lookahead
	}
	untrained.Ahead = new(s.Rules.DailyRise.Mode(s.Measure))
	untrained.Lookahead = lookahead
	rising := baseline(dailyRise, best, s.Measure)
	rising.acting = upf.Tuned[upf.Family]{Family: untrained}
	return []method{reacting, rising}
}

// tunedAlike reports whether the method has the same settings by both measures.
func (m method) tunedAlike() bool {
	return m.role != compare.Baseline || m.tuned[upf.Running] == m.tuned[upf.WithBooting]
}

// trusting returns the method's controller as it was trained or tuned, without feedback.
func (m method) trusting(pool *upf.Settings) upf.Controller {
	return m.acting.Family.Controller(pool, m.acting.Dial)
}

// hasFeedback is false of the autoscalers that stand for other people's, unless training deployed them.
func (m method) hasFeedback() bool {
	othersOwn := m.name == kubernetes || m.name == hpa || m.name == fixed || m.role == compare.Reference
	return !othersOwn || m.deployed
}

// deploy returns the controller of a real pool, and its feedback, which may be nil.
func (m method) deploy(pool *upf.Settings) (upf.Controller, *upf.Feedback) {
	if !m.hasFeedback() {
		return m.trusting(pool), nil
	}
	feedback := upf.NewFeedback(pool)
	return feedback.Around(m.trusting(pool)), feedback
}

// scored returns the family that is scored, which is the one that is deployed. But
// the paper's agents are scored as the paper has them, since feedback would hide their misses.
func (m method) scored() upf.Family {
	if _, isPapers := m.acting.Family.(upf.PaperAgent); isPapers || !m.hasFeedback() {
		return m.acting.Family
	}
	return upf.WithFeedback{Family: m.acting.Family}
}

func (m method) controller(pool *upf.Settings) upf.Controller {
	return m.scored().Controller(pool, m.acting.Dial)
}
