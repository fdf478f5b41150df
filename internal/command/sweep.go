package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/check"
	"github.com/troupe/troupe/internal/codec"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
)

// sweepFlags are what "learner sweep" takes beside a task's flags.
type sweepFlags struct {
	Vary  []string `sep:"none" placeholder:"FLAG=A,B" group:"The sweep" help:"A flag, and the values to try. Given several times, it tries every combination. Write \\, for a comma within a value."`
	Seeds int      `default:"3" group:"The sweep" help:"Trainings of each combination, with the seeds from --seed on."`
}

const maxSweepRuns = 10_000

// combinations returns every list of settings, as FLAG=VALUE.
func (f *sweepFlags) combinations(args []string) ([][]string, error) {
	all := [][]string{nil}
	for _, vary := range f.Vary {
		flag, list, _ := strings.Cut(strings.TrimLeft(vary, "-"), "=")
		values := kong.SplitEscaped(list, ',')
		switch {
		case len(values) == 0 || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, fmt.Errorf("--vary %q needs different values, as in --vary boot=5s,10s", vary)
		case slices.Contains([]string{"seed", "seeds", "vary", "out", "workers"}, flag):
			return nil, fmt.Errorf("--%s cannot be varied; --seeds says how many seeds to try", flag)
		case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg+"=", "--"+flag+"=") }):
			return nil, fmt.Errorf("--%s is varied, and so cannot be set elsewhere as well", flag)
		case len(all)*len(values)*f.Seeds > maxSweepRuns:
			return nil, fmt.Errorf("the sweep is past the limit of %d runs", maxSweepRuns)
		}
		var longer [][]string
		for _, settings := range all {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(settings), flag+"="+value))
			}
		}
		all, args = longer, append(slices.Clip(args), "--"+flag)
	}
	return all, nil
}

// sweep is the command "learner sweep". Each run has an ordinary folder inside
// the sweep's, so the same command line continues where it stopped.
func sweep(tasks []task.Task, args []string) error {
	var flags sweepFlags
	base, err := understand(tasks, args, &flags)
	if err != nil {
		return err
	}
	if base == nil || base.resume != "" {
		return errors.New("sweep takes a task; to continue one, give the same command with its --out")
	}
	if f, ok := base.trainer.(task.Federator); ok && f.Sites() > 0 {
		return errors.New("a true federation cannot be swept, since each site keeps one model")
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "-" || strings.HasSuffix(arg, "=-") }) {
		return errors.New("a sweep reads its inputs again for each run, so give it a file in place of standard input")
	}
	if err := check.Between("--seeds", flags.Seeds, 1, maxSweepRuns); err != nil {
		return err
	}
	combinations, err := flags.combinations(args)
	if err != nil {
		return err
	}
	s := &sweeper{tasks: tasks, args: args, Sweep: report.Sweep{Settings: combinations}}
	for _, settings := range combinations { // so that none is refused hours from now
		if _, err := s.request(base.Out, settings, base.Seed); err != nil {
			return err
		}
	}
	open := func() (*runfolder.Folder, error) {
		return runfolder.Sweep(base.Out, strings.Join(s.Flags(), " ")+base.programSum())
	}
	again := func(folder string) string { return "the same command, with --out " + shellQuote(folder) }
	return base.serve(new(bytes.Buffer), open, again, func(ctx context.Context, pool *task.Run, live *livePage) error {
		s.live = live
		for i, settings := range combinations {
			for n := range flags.Seeds {
				pool.Display.Log.Info("sweeping", "run", fmt.Sprintf("%d/%d", len(s.Runs)+1, len(combinations)*flags.Seeds), "settings", settings)
				if err := s.run(ctx, *pool, i, base.Seed+uint64(n), i == len(combinations)-1 && n == flags.Seeds-1); err != nil {
					return err
				}
			}
		}
		pool.Dismiss()
		err := s.show(pool.Folder, base)
		s.draw(ctx, pool, base.task.Name)
		return err
	})
}

type sweeper struct {
	tasks []task.Task
	args  []string
	live  *livePage
	report.Sweep
}

// request returns one run's, checked. Its folder is inside dir, if that is known yet.
func (s *sweeper) request(dir string, settings []string, seed uint64) (*request, error) {
	args, name := append(slices.Clip(s.args), fmt.Sprint("--seed=", seed)), []string(nil)
	for _, setting := range settings {
		args, name = append(args, "--"+setting), append(name, url.PathEscape(setting))
	}
	r, err := understand(s.tasks, args, new(sweepFlags))
	if err == nil {
		err = r.trainer.Prepare(r.Seeds, hclog.NewNullLogger())
	}
	if err == nil && dir != "" {
		r.Out, r.ResumeIfExists = filepath.Join(dir, strings.Join(name, ","), fmt.Sprint("seed-", seed)), true
		err = r.chooseFolder()
	}
	if err != nil && len(settings) > 0 {
		return nil, fmt.Errorf("with %s: %w", strings.Join(settings, " "), err)
	}
	return r, err
}

// finishedFile keeps a run's table, so that a resumed sweep need not evaluate it again.
const finishedFile = ".results"

// run does one run on the sweep's learner and actors, which only the last dismisses.
func (s *sweeper) run(ctx context.Context, run task.Run, combination int, seed uint64, last bool) error {
	r, err := s.request(run.Folder.Dir, s.Settings[combination], seed)
	if err != nil {
		return err
	}
	var result report.SweepRun
	if kept, err := os.ReadFile(filepath.Join(r.Out, finishedFile)); err != nil || codec.Unmarshal(kept, &result) != nil || result.Table == nil {
		if run.Folder, err = r.folder(); err != nil {
			return err
		}
		defer run.Folder.Close()
		if run.Seeds = r.Seeds; !last {
			run.Dismiss = func() {}
		}
		s.live.dir.Store(&run.Folder.Dir)
		policy, table, err := r.learn(ctx, &run)
		if err != nil {
			return err
		}
		result = report.SweepRun{WeightsSHA256: policy.WeightsSHA256(), Table: table}
		if err := run.Folder.Write(finishedFile, codec.Marshal(result)); err != nil {
			return err
		}
		r.report(ctx, &run, policy, table)
	}
	result.Combination, result.Seed, result.Dir = combination, seed, r.Out
	s.Runs = append(s.Runs, result)
	return nil
}

// draw writes the plots and the page, once the results are safe.
func (s *sweeper) draw(ctx context.Context, pool *task.Run, taskName string) {
	err := guarded(func() error {
		table := s.Table()
		for i, column := range table.Columns {
			plot, err := table.Plot(i)
			if err == nil {
				err = pool.Folder.Write(url.PathEscape(column.Key)+".svg", plot)
			}
			if err != nil {
				return err
			}
		}
		page, err := s.Page(taskName, folderName(pool.Folder.Dir))
		if err != nil {
			return err
		}
		defer s.live.finish(ctx, page)
		return pool.Folder.Write(runfolder.Report, page)
	})
	if err != nil {
		pool.Display.Log.Warn("the plots and the report were not all written; the same command tries again", "cause", err)
	}
}

func (s *sweeper) show(folder *runfolder.Folder, base *request) error {
	table := s.Table()
	if err := folder.Write("runs.csv", s.CSV()); err != nil {
		return err
	}
	if base.JSON {
		return json.NewEncoder(os.Stdout).Encode(struct {
			Task        string        `json:"task"`
			Sweep       string        `json:"sweep"`
			Results     *report.Table `json:"results"`
			Differences *report.Table `json:"differences,omitempty"`
		}{base.task.Name, folder.Dir, table, table.Details})
	}
	table.Notes = append(table.Notes, "", "Sweep "+folder.Dir+", with runs.csv, "+runfolder.Report+" and a plot of each column")
	return table.Print(os.Stdout)
}
