package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// evalOutput is the flags that say how "policy eval" gives its results.
type evalOutput struct {
	JSON     bool          `help:"Print the results as one JSON object."`
	Format   string        `placeholder:"FORMAT" help:"Print the results as text, json, csv or latex. Default: text."`
	Takeaway takeawayFlags `embed:""`
}

func (o *evalOutput) check() error {
	switch {
	case o.Format == asSVG:
		return errors.New("for SVG, give --figures a folder")
	case !slices.Contains([]string{"", "text", "json", asCSV, asLaTeX}, o.Format):
		return fmt.Errorf("--format must be text, json, csv or latex, and not %q", o.Format)
	case o.JSON && o.Format != "" && o.Format != "json":
		return fmt.Errorf("give --json or --format %s, and not both", o.Format)
	}
	return o.Takeaway.check(o.Format)
}

func (o *evalOutput) print(dir string, policy *policyfile.File, table *report.Table) error {
	if o.Format != asCSV && o.Format != asLaTeX {
		return show(o.JSON || o.Format == "json", results{Run: dir}, policy, *table)
	}
	text, err := o.Takeaway.tables(o.Format, []*page.Run{{Name: folderName(dir), Results: &page.Results{Table: table}}})
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(text)
	return err
}

// draw writes the figures of an evaluation, if they are wanted.
func (o *evalOutput) draw(ctx context.Context, evaluator task.Evaluator, policy *policyfile.File, table *report.Table, log hclog.Logger) error {
	if o.Takeaway.Figures == "" {
		return nil
	}
	run := &page.Run{Results: &page.Results{Table: table}}
	illustrate(ctx, evaluator, policy, run.Results, hclog.NewNullLogger())
	if run.Results.Fault != "" {
		return errors.New("the figures could not be drawn: " + run.Results.Fault)
	}
	if err := o.Takeaway.writeFigures(run.Figures()); err != nil {
		return err
	}
	log.Info("wrote the figures", "folder", o.Takeaway.Figures)
	return nil
}
