package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// reporting is the command "policy report".
type reporting struct {
	Runs     []string      `arg:"" name:"run" help:"Run folders, all of one task."`
	Out      string        `placeholder:"FILE" help:"Where to write, or - for standard output. Default: for a page RUN/report.html, or with several runs comparison.html, and for the other formats standard output."`
	Format   string        `placeholder:"FORMAT" help:"html for the page, csv or latex for its tables, or svg for all its figures in one file. Default: by the ending of --out, or else html."`
	Takeaway takeawayFlags `embed:""`
	tasks    []task.Task
}

const maxCompared = 100

// The formats that "policy eval" lacks.
const (
	asHTML = "html"
	asSVG  = "svg"
)

var (
	formatOfEnding = map[string]string{".html": asHTML, ".htm": asHTML, ".csv": asCSV, ".tex": asLaTeX, ".svg": asSVG}
	// otherEndings are those of formats that a user may hope for, and that are not written.
	otherEndings = []string{".pdf", ".eps", ".ps", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svgz", ".json", ".md", ".tsv", ".xls", ".xlsx", ".docx"}
)

func (r *reporting) Act(ctx context.Context, streams task.Streams) error {
	dirs, err := textfile.ExpandAll(r.Runs)
	if err != nil {
		return err
	}
	r.Runs = dirs
	if len(r.Runs) > maxCompared {
		return fmt.Errorf("%d runs are past the limit of %d on one page", len(r.Runs), maxCompared)
	}
	format, err := r.format()
	if err != nil {
		return err
	}
	if err := r.Takeaway.check(format); err != nil {
		return err
	}
	histories, err := r.read()
	if err != nil {
		return err
	}
	if r.Takeaway.Figures != "" { // now, as --out may be inside it
		if err := os.MkdirAll(r.Takeaway.Figures, 0o777); err != nil {
			return err
		}
	}
	out := r.out(format, histories)
	if out != "-" { // a first look, as evaluating may take long, and a CSV's header is not known until then
		if err := replaceable(out, "--out", func(start []byte) bool { return format != asHTML || page.IsPage(start) }); err != nil {
			return err
		}
	}
	var runs []*page.Run
	for _, h := range histories {
		if err := r.complete(ctx, h, streams.Log); err != nil {
			return err
		}
		h.Test = r.testSettings(h.Task)
		runs = append(runs, &h.Run)
	}
	contents, err := r.draw(format, runs)
	if err != nil {
		return err
	}
	if out != "-" && format != asHTML {
		if err := replaceable(out, "--out", sameFirstLine(contents)); err != nil {
			return err
		}
	}
	if r.Takeaway.Figures != "" {
		if err := r.Takeaway.writeFigures(figuresOf(runs)); err != nil {
			return err
		}
		streams.Log.Info("wrote the figures", "folder", r.Takeaway.Figures)
	}
	if out != "-" {
		if err := atomicfile.Write(out, contents, 0o666); err != nil {
			return err
		}
		contents = []byte(report.Printable(out) + "\n")
	}
	_, err = streams.Out.Write(contents)
	return err
}

// format returns the one that the flags ask for. A file never gets other contents than its name promises.
func (r *reporting) format() (string, error) {
	ending := strings.ToLower(filepath.Ext(r.Out))
	named := formatOfEnding[ending]
	switch {
	case !slices.Contains([]string{"", asHTML, asCSV, asLaTeX, asSVG}, r.Format):
		return "", fmt.Errorf("--format must be html, csv, latex or svg, and not %q", r.Format)
	case slices.Contains(otherEndings, ending):
		return "", fmt.Errorf("a report cannot be written as %s: end --out with .html, .csv, .tex or .svg", ending)
	case named != "" && r.Format != "" && named != r.Format:
		return "", fmt.Errorf("--format is %s, but --out ends with %s: change one of them", r.Format, ending)
	}
	return cmp.Or(r.Format, named, asHTML), nil
}

func (r *reporting) out(format string, histories []*history) string {
	switch {
	case r.Out != "":
		return r.Out
	case format != asHTML:
		return "-"
	case len(histories) == 1:
		return filepath.Join(histories[0].dir, runfolder.Report)
	}
	return "comparison.html"
}

func (r *reporting) draw(format string, runs []*page.Run) ([]byte, error) {
	switch {
	case format == asSVG:
		return page.SVG(figuresOf(runs)...)
	case format != asHTML:
		return r.Takeaway.tables(format, runs)
	case len(runs) > 1:
		return page.Compare(runs)
	}
	return runs[0].Page()
}

func figuresOf(runs []*page.Run) []page.Figure {
	if len(runs) > 1 {
		return page.ComparedFigures(runs)
	}
	return runs[0].Figures()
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
