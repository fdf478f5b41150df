package command

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// report writes the page of a run whose results are safe, and returns it, or nil if that failed.
func (r *request) report(ctx context.Context, run *task.Run, policy *policyfile.File, table *report.Table) []byte {
	results := &page.Results{WeightsSHA256: policy.WeightsSHA256(), Steps: run.Steps, Seconds: run.Trained.Seconds(), Table: table}
	illustrate(ctx, r.trainer, policy, results, run.Display.Log)
	return writeReport(run.Folder, results, run.Display.Log)
}

func reportSite(ctx context.Context, site task.Site, folder *runfolder.Folder, table *report.Table, log hclog.Logger) {
	policy, err := runfolder.ReadPolicy(folder.Dir)
	if err != nil {
		log.Warn("the report was not written", "cause", err)
		return
	}
	results := &page.Results{WeightsSHA256: policy.WeightsSHA256(), Table: table}
	illustrate(ctx, site, policy, results, log)
	if writeReport(folder, results, log) != nil {
		log.Info("wrote the report", "file", filepath.Join(folder.Dir, runfolder.Report))
	}
}

func writeReport(folder *runfolder.Folder, results *page.Results, log hclog.Logger) (html []byte) {
	err := guarded(func() error {
		h, err := readHistory(folder.Dir)
		if err != nil {
			return err
		}
		h.Results = results
		if html, err = h.Page(); err != nil {
			return err
		}
		kept, err := results.Encode()
		if err != nil {
			return err
		}
		return cmp.Or(folder.Write(runfolder.Report, html), folder.Write(runfolder.Results, kept))
	})
	if err != nil {
		log.Warn("the report was not written; to try again: policy report "+shellQuote(folder.Dir), "cause", err)
		return nil
	}
	return html
}

// guarded turns a panic into an error. A fault in drawing is no reason to fail a run.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

// illustrate adds the task's pictures to some results, or the reason that there are none.
func illustrate(ctx context.Context, evaluator any, policy *policyfile.File, results *page.Results, log hclog.Logger) {
	illustrator, ok := evaluator.(task.Illustrator)
	if !ok {
		return
	}
	err := guarded(func() (err error) {
		results.Pictures, err = illustrator.Illustrate(ctx, policy)
		return cmp.Or(err, context.Cause(ctx))
	})
	if err != nil {
		results.Pictures = nil
		results.Fault = err.Error()
		log.Warn("the report has no pictures", "cause", err)
	}
}
