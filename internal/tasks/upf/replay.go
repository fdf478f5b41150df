package upf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/data/prometheus"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/tasks/task"
)

// replay is the command "policy replay".
type replay struct {
	Run               string `arg:"" help:"A run folder, or its policy file."`
	prometheus.Server `embed:""`

	Query   string         `required:"" placeholder:"PROMQL" help:"The requests, blocked ones included, such as 'sum(rate(requests_total[1m]))'."`
	Kind    string         `name:"trace-kind" default:"rate" enum:"rate,count,sessions" help:"What --query gives: requests a second, requests in a step, or sessions at once."`
	Pods    string         `required:"" placeholder:"PROMQL" help:"The replicas that ran, booting ones included, such as 'kube_deployment_spec_replicas{deployment=\"upf\"}'."`
	Blocked string         `placeholder:"PROMQL" help:"The requests a second that were blocked, such as 'sum(rate(blocked_total[1m]))'."`
	Since   model.Duration `default:"7d" help:"How far back to ask."`
	Step    model.Duration `default:"1m" help:"Time between the queries' values."`
	Gaps    string         `placeholder:"zero|hold|lost" help:"What it means where --query has no value."`
	Method  string         `placeholder:"NAME" help:"Play this method of the run. Default: the deployed one."`
	JSON    bool           `help:"Print the results as one JSON object."`
}

func (*replay) Help() string {
	return `Example:

  policy replay my-run --prometheus http://127.0.0.1:9090 --query 'sum(rate(requests_total[1m]))' \
    --pods 'kube_deployment_spec_replicas{deployment="upf"}' --blocked 'sum(rate(blocked_total[1m]))'`
}

var billColumns = []report.Column{
	{Key: "pod_hours", Title: "pod-hours", Decimals: 1, Meaning: "The hours of all the replicas, booting or serving."},
	{Key: "draining_pod_hours", Title: "draining pod-hours", Decimals: 1, Meaning: "The further hours of pods that were stopped, and still finished their sessions."},
	{Key: "blocking", Title: "blocking", Decimals: 3, Percent: true, Meaning: "The share of new sessions that found no room."},
	{Key: "worst_hour_blocking", Title: "blocking in the worst hour", Decimals: 1, Percent: true, Meaning: "That share in the hour in which it was highest."},
}

// A bill is what some time cost.
type bill struct {
	podHours, drainingHours report.Estimate // of the replicas, and of the pods that had been stopped
	blocking, worstHour     report.Estimate
}

func (b bill) row(name, settings string) report.Row {
	return report.Row{Method: name, Settings: settings, Figures: []report.Estimate{b.podHours, b.drainingHours, b.blocking, b.worstHour}}
}

// replayed is what the command prints.
type replayed struct {
	From    time.Time     `json:"from"`
	To      time.Time     `json:"to"`
	Hours   float64       `json:"hours"` // that have traffic
	Notes   []string      `json:"notes"`
	Results *report.Table `json:"results"`
}

func (r *replay) Act(ctx context.Context, streams task.Streams) error {
	if r.URL == "" {
		return errors.New("--prometheus must name the server")
	}
	trained, err := Open(r.Run)
	if err != nil {
		return err
	}
	m, err := trained.method(r.Method)
	if err != nil {
		return err
	}
	s := scenario{Pool: trained.Pool, Trace: traceFlags{
		Kind:     r.Kind,
		TestFrom: "0",
		Query:    queryFlags{Server: r.Server, question: question{Query: r.Query, Since: r.Since, Step: r.Step}},
	}}
	s.Trace.Gaps = r.Gaps
	if err := s.Fetch(ctx, ""); err != nil {
		return err
	}
	if err := s.Prepare(task.Seeds{ScenarioSeed: 1}, streams.Log); err != nil {
		return err
	}
	past, err := r.history(ctx, &s)
	if err != nil {
		return err
	}

	trial := upf.Evaluation(&s.Pool, s.test, s.seed)
	streams.Log.Info("replaying", "method", m.name, "draws", trial.Plays)
	m, err = trained.on(ctx, s.test).method(m.name)
	if err != nil {
		return err
	}
	policy := billAsAutoscaled(ctx, trial, m)
	simulated := past.simulated(ctx, trial)
	measured := past.measured()

	out := replayed{From: s.test.RowTime(0).UTC(), To: s.test.End(), Hours: s.test.Seconds() / time.Hour.Seconds()}
	out.Notes = slices.Concat(replayVerdict(&s.Pool, m.name, policy, measured, simulated), past.notes, []string{
		fmt.Sprintf("± is a 95%% interval over %d draws of the arrivals.", trial.Plays),
	})
	if until := trained.saved.TrainedUntil; until.After(out.From) {
		out.Notes = append(out.Notes, fmt.Sprintf("The policy trained on traffic until %s, so it may have seen some of this.", until.Format(time.RFC3339)))
	}
	out.Results = &report.Table{
		Title:   fmt.Sprintf("The %s of traffic up to %s", span(s.test.Seconds()), out.To.Format(time.RFC3339)),
		Columns: billColumns,
		Rows: []report.Row{
			policy.row(m.name, "simulated"),
			measured.row("measured", "what ran, as Prometheus has it"),
			simulated.row("recorded", "the replicas that ran, simulated"),
		},
		Notes: out.Notes,
	}
	if r.JSON {
		return json.NewEncoder(streams.Out).Encode(out)
	}
	return out.Results.Print(streams.Out)
}

// billAsAutoscaled plays a method under the rules by which "policy autoscale" holds back a scale-in.
func billAsAutoscaled(ctx context.Context, trial upf.Trial, m method) bill {
	trained := trial.Settings
	pool := *trained
	pool.ReportDelay = cmp.Or(pool.ReportDelay, 2*pool.Scrape)
	trial.Settings = &pool
	return billOf(ctx, trial, func() upf.Controller {
		controller, _ := m.deploy(trained)
		return func(r upf.Reading) int {
			return max(controller(r), r.Replicas()-upf.ScaleInStep(r.Replicas()))
		}
	})
}

func billOf(ctx context.Context, trial upf.Trial, newController func() upf.Controller) bill {
	outcomes := make([]upf.Outcome, trial.Plays)
	replicaHours := make([]float64, trial.Plays)
	drainingHours := make([]float64, trial.Plays)
	parallel.For(trial.Plays, func(i int) {
		controller := newController()
		var replicas int // summed over the decisions
		o := trial.PlayOne(ctx, i, func(r upf.Reading) int {
			replicas += r.Replicas()
			return controller(r)
		})
		outcomes[i] = o
		replicaHours[i] = float64(float64(replicas) * trial.Settings.DecideEvery.Hours())
		drainingHours[i] = max((o.PodSeconds+o.BootSeconds)/time.Hour.Seconds()-replicaHours[i], 0)
	})
	return bill{
		podHours:      report.Mean(replicaHours),
		drainingHours: report.Exactly(report.Mean(drainingHours).Value),
		blocking:      report.MeanOf(outcomes, upf.Outcome.Blocking),
		worstHour:     report.Exactly(upf.WorstHour(outcomes)),
	}
}

func replayVerdict(pool *upf.Settings, method string, policy, measured, simulated bill) []string {
	keeps := "within"
	if excess(pool, policy.blocking.Value, policy.worstHour.Value) > 0 {
		keeps = "which MISSES"
	}
	notes := []string{
		fmt.Sprintf("%s would have run %.1f pod-hours, %s than the %.1f that ran, and blocked %.2f%%, %s the budget of %g%%.",
			method, policy.podHours.Value, fewerOrMore(policy.podHours.Value, measured.podHours.Value), measured.podHours.Value,
			100*policy.blocking.Value, keeps, 100*pool.MaxBlocking),
		fmt.Sprintf("With the draining pods of both, it is %s.",
			fewerOrMore(policy.podHours.Value+policy.drainingHours.Value, measured.podHours.Value+simulated.drainingHours.Value)),
	}
	truth := measured.blocking.Value
	if math.Abs(simulated.blocking.Value-truth) > max(pool.MaxBlocking, truth)/2 {
		notes = append(notes, fmt.Sprintf("Do not rely on that: the replicas that ran blocked %.2f%%, but block %.2f%% in the simulator. "+
			"Check the run's --slots, --session, --boot and --balancer, or give a shorter --step.", 100*truth, 100*simulated.blocking.Value))
	}
	return notes
}

func fewerOrMore(hours, base float64) string {
	if hours > base {
		return fmt.Sprintf("%.1f%% more", 100*(hours/base-1))
	}
	return fmt.Sprintf("%.1f%% fewer", 100*(1-hours/base))
}
