package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// sweep is the command "learner sweep". Each run has an ordinary folder inside
// the sweep's, so the same command line continues where it stopped.
func sweep(tasks []task.Task, args []string) error {
	var flags sweepFlags
	line, err := parseLearner(tasks, args, &flags)
	if err != nil {
		return err
	}
	if err := flags.check(line, args); err != nil {
		return err
	}
	s := &sweeper{tasks: tasks, args: args, seeds: flags.Seeds}
	if s.Settings, err = flags.combinations(args); err != nil {
		return err
	}
	if s.base, err = line.request(); err != nil {
		return err
	}
	if err := s.check(); err != nil {
		return err
	}
	return s.base.withPool(s, new(bytes.Buffer))
}

// A sweeper is the work of a sweep.
type sweeper struct {
	tasks []task.Task
	args  []string
	base  *request // with nothing varied
	seeds int
	report.Sweep
}

// check tries each combination and each stored run, so that none is refused hours from now.
func (s *sweeper) check() error {
	for _, settings := range s.Settings {
		for i := range s.seeds {
			seed := s.base.Seed + uint64(i)
			if i > 0 && (s.base.Out == "" || !runfolder.Exists(sweptFolder(s.base.Out, settings, seed))) {
				continue
			}
			if _, _, err := s.request(s.base.Out, settings, seed); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweptFolder returns the folder of one run of the sweep in dir.
func sweptFolder(dir string, settings []string, seed uint64) string {
	var name []string
	for _, setting := range settings {
		name = append(name, url.PathEscape(setting))
	}
	return filepath.Join(dir, strings.Join(name, ","), fmt.Sprint("seed-", seed))
}

func (s *sweeper) folder() (*runfolder.Folder, error) {
	return runfolder.Sweep(s.base.Out, strings.Join(s.Flags(), " ")+s.base.programSum())
}

func (*sweeper) continuation(dir string) string {
	return "the same command, with --out " + shellQuote(dir)
}

func (s *sweeper) do(ctx context.Context, pool *task.Run, live *livePage) error {
	total := len(s.Settings) * s.seeds
	start := time.Now()
	trained := 0 // by this process, and so a guide to the time left
	for i := range total {
		standing := &sweepStanding{run: i + 1, runs: total}
		if trained > 0 {
			standing.end = time.Now().Add(time.Since(start) / time.Duration(trained) * time.Duration(total-i))
		}
		live.sweep.Store(standing)
		combination := i / s.seeds
		seed := s.base.Seed + uint64(i%s.seeds)
		pool.Display.Log.Info("sweeping", "run", fmt.Sprintf("%d/%d", i+1, total), "settings", s.Settings[combination])
		r, result, err := s.request(pool.Folder.Dir, s.Settings[combination], seed)
		if err == nil && result == nil {
			run := *pool
			if i < total-1 { // the next needs the actors too
				run.Dismiss = func() {}
			}
			result, err = r.trainInSweep(ctx, &run, live)
			trained++
		}
		if err != nil {
			return err
		}
		result.Combination = combination
		result.Seed = seed
		result.Dir = r.Out
		s.Runs = append(s.Runs, *result)
	}
	pool.Dismiss()
	err := s.show(pool.Folder)
	s.draw(pool, live)
	return err
}

// request returns one run's, whose folder is inside dir if that is known yet. A run
// that has finished comes with its result, and any other is prepared.
func (s *sweeper) request(dir string, settings []string, seed uint64) (r *request, finished *report.SweepRun, err error) {
	defer func() {
		if err != nil && len(settings) > 0 {
			err = fmt.Errorf("with %s: %w", strings.Join(settings, " "), err)
		}
	}()
	args := append(slices.Clip(s.args), fmt.Sprint("--seed=", seed))
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	line, err := parseLearner(s.tasks, args, new(sweepFlags))
	if err != nil {
		return nil, nil, err
	}
	if err := checkSweepable(line); err != nil {
		return nil, nil, err
	}
	if r, err = line.request(); err != nil {
		return nil, nil, err
	}
	if dir != "" {
		r.Out = sweptFolder(dir, settings, seed)
		r.ResumeIfExists = true
		if r, err = r.inFolder(s.tasks); err != nil {
			return nil, nil, err
		}
		var result report.SweepRun
		if kept, err := os.ReadFile(filepath.Join(r.Out, finishedFile)); err == nil && codec.Unmarshal(kept, &result) == nil && result.Table != nil {
			return r, &result, nil
		}
	}
	return r, nil, r.prepare(hclog.NewNullLogger())
}

// finishedFile keeps a run's table, so that a resumed sweep need not evaluate it again.
const finishedFile = ".results"

// trainInSweep gives a copy of the sweep's Run this request's folder and seeds, and trains.
func (r *request) trainInSweep(ctx context.Context, run *task.Run, live *livePage) (*report.SweepRun, error) {
	folder, err := r.folder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	run.Folder = folder
	run.Seeds = r.Seeds
	live.dir.Store(&folder.Dir)
	policy, table, err := r.learn(ctx, run)
	if err != nil {
		return nil, err
	}
	result := report.SweepRun{WeightsSHA256: policy.WeightsSHA256(), Table: table}
	if err := folder.Write(finishedFile, codec.Marshal(result)); err != nil {
		return nil, err
	}
	r.report(ctx, run, policy, table)
	return &result, nil
}

// draw writes the plots and the page, once the results are safe.
func (s *sweeper) draw(pool *task.Run, live *livePage) {
	err := guarded(func() error {
		table := s.Table()
		for i, column := range table.Columns {
			plot, err := page.Plot(table, i)
			if err == nil {
				err = pool.Folder.Write(url.PathEscape(column.Key)+".svg", plot)
			}
			if err != nil {
				return err
			}
		}
		html, err := page.Sweep(&s.Sweep, s.base.task.Name, folderName(pool.Folder.Dir))
		if err != nil {
			return err
		}
		defer live.finish(html)
		return pool.Folder.Write(runfolder.Report, html)
	})
	if err != nil {
		pool.Display.Log.Warn("the plots and the report were not all written; the same command tries again", "cause", err)
	}
}

func (s *sweeper) show(folder *runfolder.Folder) error {
	table := s.Table()
	methods := s.Methods()
	tables := append([]*report.Table{table}, s.ByColumn()...)
	if table.Details != nil {
		tables = append(tables, table.Details)
	}
	err := cmp.Or(
		folder.Write("runs.csv", s.CSV()),
		folder.Write("methods.csv", report.CSV(report.NamedTable{Run: folderName(folder.Dir), Table: methods})),
		folder.Write("tables.tex", report.LaTeX(tables...)),
	)
	if err != nil {
		return err
	}
	if s.base.JSON {
		return json.NewEncoder(os.Stdout).Encode(struct {
			Task        string        `json:"task"`
			Sweep       string        `json:"sweep"`
			Results     *report.Table `json:"results"`
			Differences *report.Table `json:"differences,omitempty"`
			Methods     *report.Table `json:"methods"`
		}{Task: s.base.task.Name, Sweep: folder.Dir, Results: table, Differences: table.Details, Methods: methods})
	}
	table.Notes = nil // the table of methods ends with the same, and with the columns' meanings
	for i := range table.Columns {
		table.Columns[i].Meaning = ""
	}
	if err := table.Print(os.Stdout); err != nil {
		return err
	}
	fmt.Println()
	return methods.Print(os.Stdout, "Sweep "+folder.Dir+", with runs.csv, methods.csv, tables.tex, "+runfolder.Report+" and a plot of each column")
}
