package upf

import (
	"context"
	"errors"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// Admit implements task.Referee.
func (s *scenario) Admit(own *usermethod.Method) error {
	s.own = own
	if own.IsFile() {
		return errors.New("--answers makes no sense for upf, where each reading follows from the last answer: use --controller, or give a fixed schedule as a column of the trace with --replicas")
	}
	return nil
}

// briefing is what a controller is told of the pool. It says nothing of the traffic.
type briefing struct {
	Task           string  `json:"task"`
	Slots          int     `json:"slots"`
	MinPods        int     `json:"min_pods"`
	MaxPods        int     `json:"max_pods"`
	MaxBlocking    float64 `json:"max_blocking"`
	HourlyBlocking float64 `json:"hourly_blocking"`
	BootS          float64 `json:"boot_s"`
	SessionS       float64 `json:"session_s"`
	SessionLaw     string  `json:"session_law"`
	DecideEveryS   float64 `json:"decide_every_s"`
	ScrapeS        float64 `json:"scrape_s"`
	MetricDelayS   float64 `json:"metric_delay_s"`
	DrainTimeoutS  float64 `json:"drain_timeout_s"`
}

func (s *scenario) briefing() briefing {
	p := &s.Pool
	return briefing{Task: name,
		Slots:          p.Slots,
		MinPods:        p.MinPods,
		MaxPods:        p.MaxPods,
		MaxBlocking:    p.MaxBlocking,
		HourlyBlocking: p.HourlyBlocking,
		BootS:          p.Boot.Seconds(),
		SessionS:       p.Session.Seconds(),
		SessionLaw:     p.SessionLaw,
		DecideEveryS:   p.DecideEvery.Seconds(),
		ScrapeS:        p.Scrape.Seconds(),
		MetricDelayS:   p.MetricDelay.Seconds(),
		DrainTimeoutS:  p.DrainTimeout.Seconds()}
}

// playOwn starts the user's program afresh for each play. All the plays of a trial
// follow one rate, so a program that lived through one would know the next's future.
func (s *scenario) playOwn(ctx context.Context, trial upf.Trial) ([]upf.Outcome, error) {
	p := &s.Pool
	setup := s.briefing()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	outcomes := make([]upf.Outcome, trial.Plays)
	parallel.For(trial.Plays, func(i int) {
		if err := s.own.Play(ctx, setup, func(ctx context.Context, session *usermethod.Session) error {
			outcomes[i] = trial.PlayOne(ctx, i, s.orAgent(session, func(r upf.Reading) int {
				var answer decision
				if p.DrainTimeout == 0 { // the sessions of failed pods count as blocked, but a status never has more than arrived
					r.Blocked = min(r.Blocked, r.Arrivals)
				}
				_ = session.Ask(statusOf(r), &answer) // Play returns the fault
				return answer.Replicas
			}))
			return nil
		}); err != nil {
			cancel(err)
		}
	})
	return outcomes, context.Cause(ctx)
}
