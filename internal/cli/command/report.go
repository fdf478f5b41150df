package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// reporting is the command "policy report".
type reporting struct {
	Runs  []string `arg:"" name:"run" help:"Run folders, all of one task."`
	Out   string   `placeholder:"FILE" help:"Where to write the page, or - for standard output. Default: RUN/report.html, or for several runs comparison.html."`
	tasks []task.Task
}

const maxCompared = 100

func (r *reporting) Act(ctx context.Context, streams task.Streams) error {
	if len(r.Runs) > maxCompared {
		return fmt.Errorf("%d runs are past the limit of %d on one page", len(r.Runs), maxCompared)
	}
	histories, err := r.read()
	if err != nil {
		return err
	}
	out := cmp.Or(r.Out, "comparison.html")
	if len(histories) == 1 {
		out = cmp.Or(r.Out, filepath.Join(histories[0].dir, runfolder.Report))
	}
	if err := replaceable(out); err != nil {
		return err
	}
	var runs []*page.Run
	for _, h := range histories {
		if err := r.complete(ctx, h, streams.Log); err != nil {
			return err
		}
		h.Test = r.testSettings(h.Task)
		runs = append(runs, &h.Run)
	}
	draw := runs[0].Page
	if len(runs) > 1 {
		draw = func() ([]byte, error) { return page.Compare(runs) }
	}
	html, err := draw()
	if err != nil {
		return err
	}
	if out != "-" {
		if err := atomicfile.Write(out, html, 0o666); err != nil {
			return err
		}
		html = []byte(report.Printable(out) + "\n")
	}
	_, err = streams.Out.Write(html)
	return err
}

// read returns each run once, named by as much of its path as tells it from the others.
func (r *reporting) read() (histories []*history, err error) {
	var paths []string
	for _, dir := range r.Runs {
		if runfolder.IsSweep(dir) {
			return nil, fmt.Errorf("%s is a sweep, which writes its own %s: name runs inside it to compare them", dir, runfolder.Report)
		}
		path, err := filepath.Abs(dir)
		if err := cmp.Or(runfolder.Require(dir), err); err != nil {
			return nil, err
		}
		if slices.Contains(paths, path) {
			continue
		}
		stored, err := openStored(r.tasks, dir)
		if err != nil {
			return nil, err
		}
		if err := stored.refuse(stored.changes(), "start a new run with --config"); err != nil {
			return nil, err
		}
		h, err := readHistory(dir)
		if err != nil {
			return nil, err
		}
		histories = append(histories, h)
		paths = append(paths, path)
		if h.Task != histories[0].Task {
			return nil, fmt.Errorf("%s is a run of %s and %s one of %s, so they have no figures in common: report each task on its own", histories[0].dir, histories[0].Task, dir, h.Task)
		}
	}
	for shared := filepath.Dir(paths[0]); ; shared = filepath.Dir(shared) {
		prefix := strings.TrimSuffix(shared, string(filepath.Separator)) + string(filepath.Separator)
		if shared == filepath.Dir(shared) || !slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, prefix) }) {
			for i, h := range histories {
				h.Name = filepath.ToSlash(strings.TrimPrefix(paths[i], prefix))
			}
			return histories, nil
		}
	}
}

// testSettings names those on which a task's table depends. Its files count by their contents.
func (r *reporting) testSettings(name string) []string {
	names := []string{page.Inputs, "scenario-seed"}
	if t, err := findTask(r.tasks, name); err == nil { // another program's run still has its kept results
		for _, flag := range flagsOf(t.Evaluator(), t.Defaults) {
			if !config.HoldsFiles(flag) {
				names = append(names, flag.Name)
			}
		}
	}
	return names
}

// replaceable returns an error if writing a page would lose anything but an earlier one.
func replaceable(path string) error {
	if path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if start, err := io.ReadAll(io.LimitReader(file, 512)); err != nil || len(start) == 0 || page.IsPage(start) {
			return err
		}
	}
	return fmt.Errorf("%s exists, and is not a report: choose another --out", path)
}

// complete gives a run its results: those that it kept, if they are its policy's, or else new ones.
func (r *reporting) complete(ctx context.Context, h *history, log hclog.Logger) error {
	if _, err := os.Stat(filepath.Join(h.dir, runfolder.Policy)); errors.Is(err, fs.ErrNotExist) {
		h.Pending = []string{"This run has not finished, so there is no verdict yet.", "It is still training, or it was stopped and can be continued."}
		return nil
	}
	policy, err := runfolder.ReadPolicy(h.dir)
	if err != nil {
		return err
	}
	h.Results = keptResults(h.dir, policy)
	if h.Results != nil && h.Results.Fault == "" {
		return nil
	}
	log.Info("evaluating", "run", h.dir)
	var table *report.Table
	evaluator, err := r.evaluator(h.dir, policy)
	if err == nil {
		table, err = task.Evaluate(ctx, evaluator, policy)
	}
	switch {
	case err == nil:
		h.Results = cmp.Or(h.Results, &page.Results{WeightsSHA256: policy.WeightsSHA256()})
		h.Results.Table = table
		h.Results.Fault = ""
		illustrate(ctx, evaluator, policy, h.Results, log)
	case h.Results != nil:
		log.Warn("the report has no pictures", "cause", err)
	default:
		return fmt.Errorf("%s keeps no results, which \"learner resume\" would write, and cannot be evaluated here: %w", h.dir, err)
	}
	return nil
}

// evaluator returns the one that a run's config describes, prepared.
func (r *reporting) evaluator(dir string, policy *policyfile.File) (task.Evaluator, error) {
	t, err := findTask(r.tasks, policy.Task)
	if err != nil {
		return nil, err
	}
	var flags struct {
		scenarioFlags `embed:""`
		kong.Plugins
	}
	evaluator := t.Evaluator()
	flags.Plugins = kong.Plugins{evaluator}
	if _, err := parseOverRun(r.tasks, dir, t, &flags, nil); err != nil {
		return nil, err
	}
	return evaluator, evaluator.Prepare(flags.seeds(), hclog.NewNullLogger())
}
