package upf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// promote is the command "policy promote".
type promote struct {
	Run  string `arg:"" help:"The run folder of the retrained policy. Its test traffic decides."`
	Over string `required:"" placeholder:"FILE" help:"The current policy: a policy file, or a run folder."`
	To   string `placeholder:"FILE" help:"Write the winner here, whichever it is. Default: replace --over if it loses."`
	JSON bool   `help:"Print the results as one JSON object."`
}

func (*promote) Help() string {
	return `It succeeds whichever policy wins.

Examples:

  policy promote new-run --over deployed.safetensors
  policy promote new-run --over old-run --to deployed.safetensors`
}

// The names of the two policies.
const (
	current   = "current"
	retrained = "retrained"
)

// A contender is a policy, with the bytes that it was read from.
type contender struct {
	*Trained
	name, path string
	bytes      []byte
}

func readContender(role, run string) (*contender, error) {
	path, data, err := runfolder.PolicyBytes(run)
	if err != nil {
		return nil, err
	}
	trained, err := decode(path, data)
	if err != nil {
		return nil, err
	}
	return &contender{Trained: trained, name: role, path: path, bytes: data}, nil
}

// promotion is what the command prints.
type promotion struct {
	Promoted bool          `json:"promoted"`
	File     string        `json:"file"`
	Verdict  string        `json:"verdict"`
	Results  *report.Table `json:"results,omitempty"`
}

func (p *promote) Act(ctx context.Context, streams task.Streams) error {
	old, err := readContender(current, p.Over)
	if err != nil {
		return err
	}
	to, mode, err := destination(cmp.Or(p.To, old.path))
	if err != nil {
		return err
	}
	s, _, err := storedScenario(p.Run, streams.Log)
	if err != nil {
		return err
	}
	candidate, err := readContender(retrained, p.Run)
	if err != nil {
		return err
	}
	if s.Trace.File.Path == "" {
		return fmt.Errorf("%s was trained on the paper's traffic, and a promotion needs your own: train with --trace or --prometheus", p.Run)
	}

	outcome, err := s.judge(ctx, old, candidate, streams.Log)
	if err != nil {
		return err
	}
	outcome.File = cmp.Or(p.To, old.path)
	winner := old
	if outcome.Promoted {
		winner = candidate
	}
	if outcome.Promoted || p.To != "" {
		if err := atomicfile.Write(to, winner.bytes, mode); err != nil {
			return err
		}
	}
	if p.JSON {
		return json.NewEncoder(streams.Out).Encode(outcome)
	}
	if outcome.Results != nil {
		if err := outcome.Results.Print(streams.Out); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(streams.Out, "%s %s has the %s policy.\n", outcome.Verdict, outcome.File, winner.name)
	return err
}

// destination returns the file that a path leads to, and the mode that it is to have.
// It refuses to replace anything but a policy of this task that belongs to no run.
func destination(path string) (target string, mode fs.FileMode, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return "", 0, fmt.Errorf("--to: %w", err)
		}
		return path, 0o666, checkNotOfRun(path)
	}
	if err != nil {
		return "", 0, err
	}
	if !info.Mode().IsRegular() {
		return "", 0, fmt.Errorf("--to must name a file, which %s is not", path)
	}
	if _, err := task.ReadPolicy(path, name); err != nil {
		return "", 0, fmt.Errorf("--to replaces only a policy file: %w", err)
	}
	target, err = filepath.EvalSymlinks(path)
	return target, info.Mode().Perm(), cmp.Or(err, checkNotOfRun(target))
}

func checkNotOfRun(path string) error {
	if filepath.Base(path) == runfolder.Policy && runfolder.Exists(filepath.Dir(path)) {
		return fmt.Errorf("%s belongs to a run, which keeps its own policy: name another file with --to", path)
	}
	return nil
}

// judge plays both policies on the test traffic that is newer than the training of either.
func (s *scenario) judge(ctx context.Context, old, candidate *contender, log hclog.Logger) (promotion, error) {
	until := old.saved.TrainedUntil
	traffic := s.test
	if until.IsZero() || traffic.Clock == nil {
		log.Warn("without the dates of both, the test traffic may be some that the current policy trained on, which would favour it")
	}
	if candidate.saved.TrainedUntil.After(until) { // and --from may have carried that into the test rows
		until = candidate.saved.TrainedUntil
	}
	if traffic.Clock != nil {
		traffic = traffic.Since(until)
	}
	if traffic.Seconds() < s.Pool.StressTime().Seconds() || traffic.MeanRate() == 0 {
		return promotion{Verdict: fmt.Sprintf("There is too little traffic that neither policy trained on: %s.", span(traffic.Seconds()))}, nil
	}

	trial := upf.Evaluation(&s.Pool, traffic, s.seed)
	log.Info("playing both policies", "traffic", span(traffic.Seconds()), "draws", trial.Plays)
	contest := compare.Contest{Measures: []compare.Measure{{
		Name:       "cost",
		Difference: report.Column{Key: "cost_over_current", Decimals: 2},
	}}, Glossary: promotionGlossary}
	for _, c := range []*contender{old, candidate} { // a tie goes to the first
		entry, err := s.enter(ctx, trial, c)
		if err != nil {
			return promotion{}, err
		}
		contest.Entries = append(contest.Entries, entry)
	}
	contest.Entries[0].Role = compare.Learned
	setBar(&contest.Entries[0].Excess, &contest.Entries[1].Excess)

	table := contest.Table(fmt.Sprintf("The newest %s of traffic, with a budget of %g%%", span(traffic.Seconds()), 100*s.Pool.MaxBlocking), columns[:4:4])
	table.Verdict = report.Verdict{} // the promotion has its own
	table.Notes = []string{fmt.Sprintf("± is a 95%% interval over %d draws of the arrivals. The cost is the pods, with a booting one as %g.", trial.Plays, s.Pool.BootCost)}
	return promotion{Promoted: contest.Winner() == retrained, Verdict: promotionVerdict(&contest), Results: table}, context.Cause(ctx)
}

// enter plays a policy's deployed method in the scenario's pool, which is how the service is now.
// The policy brings its own pace and limits, and believes its own settings, as it would in a cluster.
func (s *scenario) enter(ctx context.Context, trial upf.Trial, c *contender) (compare.Entry, error) {
	m, err := s.catchUp(ctx, c, trial.Traffic).method("")
	if err != nil {
		return compare.Entry{}, err
	}
	pool := s.Pool
	pool.DecideEvery = c.Pool.DecideEvery
	pool.MinPods = c.Pool.MinPods
	pool.MaxPods = c.Pool.MaxPods
	if err := pool.Check(); err != nil {
		return compare.Entry{}, fmt.Errorf("the %s policy cannot be played in the new run's pool: %w", c.name, err)
	}
	trial.Settings = &pool
	outcomes := trial.Play(ctx, func() upf.Controller {
		controller, _ := m.deploy(&c.Pool)
		return controller
	})
	var costs []float64
	for _, o := range outcomes {
		costs = append(costs, o.Pods()+float64(pool.BootCost*o.Booting()))
	}
	return compare.Entry{
		Name:     c.name,
		Settings: m.name,
		Samples:  [][]float64{costs},
		Excess:   excess(&pool, upf.Total(outcomes).Blocking(), upf.WorstHour(outcomes)),
		Figures:  figures(outcomes),
	}, nil
}

// catchUp returns a policy's methods for the last of the test traffic. Those that look ahead are
// first shown the rows since their training, as they would have been in a cluster.
func (s *scenario) catchUp(ctx context.Context, c *contender, judged upf.Traffic) *Trained {
	lookahead := c.saved.Lookahead
	if lookahead == nil || judged.Clock == nil {
		return c.Trained
	}
	known := time.Unix(0, 0).Add(time.Duration(lookahead.Next) * lookahead.Step)
	skipped := s.test.Part(0, len(s.test.Rates)-len(judged.Rates))
	for _, past := range []upf.Traffic{s.training, skipped} {
		lookahead = lookahead.After(past.Since(known))
	}
	return c.with(lookahead.Replaying(ctx, judged))
}

// setBar turns two policies' excesses over the budget into excesses over the bar of their contest. That is
// the budget, or the smaller miss if both miss it. A narrow miss of that does not unseat the current policy.
func setBar(current, retrained *float64) {
	const narrow = 0.05
	bar := max(min(*current, *retrained), 0)
	if *current <= bar+float64(narrow*(1+bar)) {
		bar = max(bar, *current)
	}
	*current -= bar
	*retrained -= bar
}

func promotionVerdict(c *compare.Contest) string {
	percent := 100 * c.Difference(1, 0).Value / meanPods(c.Entries[0]).Value
	switch {
	case c.Entries[0].Excess > 0:
		return "The retrained policy wins: the current one misses the budget, and blocks more."
	case c.Entries[1].Excess > 0:
		return "The current policy stays: the retrained one misses the budget, and blocks more."
	case c.Winner() == retrained:
		return fmt.Sprintf("The retrained policy wins: it costs %.1f%% less.", -percent)
	case math.Round(10*percent) > 0:
		return fmt.Sprintf("The current policy stays: the retrained one costs %.1f%% more.", percent)
	}
	return "The current policy stays: the two tie."
}
