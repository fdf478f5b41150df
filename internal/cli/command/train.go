package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// train does a request, from checking its inputs to printing its table.
func (r *request) train() error {
	// What the task says of its inputs waits until nothing more can be refused,
	// so that a refusal is one line.
	var notes bytes.Buffer
	if err := r.prepare(progress.NewLog(&notes, hclog.Info)); err != nil {
		return err
	}
	return r.withPool(r, &notes)
}

func (r *request) do(ctx context.Context, run *task.Run, live *livePage) error {
	live.dir.Store(&run.Folder.Dir)
	policy, table, err := r.learn(ctx, run)
	if err != nil {
		return err
	}
	run.Display.Log.Info("done", "run", run.Folder.Dir)
	// The results come first, so that nothing that goes wrong in drawing can cost them.
	err = show(r.JSON, results{Steps: run.Steps, Seconds: run.Trained.Seconds(), Run: run.Folder.Dir}, policy, *table)
	page := r.report(calls.On(ctx, r.runner(run), nil), run, policy, table)
	run.Dismiss()
	if page != nil {
		run.Display.Log.Info("wrote the report", "file", filepath.Join(run.Folder.Dir, runfolder.Report))
		live.finish(page)
	}
	return err
}

func (r *request) continuation(dir string) string {
	return "learner resume " + shellQuote(dir) + r.actorWords() + r.programWords()
}

// learn trains, saves the policy, and evaluates what it saved.
func (r *request) learn(ctx context.Context, run *task.Run) (*policyfile.File, *report.Table, error) {
	defer runtime.KeepAlive(make([]byte, learnerBallast))
	parallel.KeepResponsive()

	journal, err := calls.OpenJournal(filepath.Join(run.Folder.Dir, runfolder.Calls))
	if err != nil {
		return nil, nil, err
	}
	defer journal.Close()
	runner := r.runner(run)
	ctx = calls.On(progress.With(ctx, run.Display), runner, journal)

	policy, err := r.policy(ctx, run)
	// The identity of a run from the first release is kept only once its checkpoints have been accepted.
	if r.stored != nil && !r.stored.Kept && (err == nil || errors.Is(err, errInterrupted)) {
		err = errors.Join(err, run.Folder.Write(runfolder.Identity, r.identity.Encode()))
	}
	if err != nil {
		return nil, nil, err
	}
	if runner == nil || len(r.task.Functions) == 0 {
		run.Dismiss()
	}
	run.Display.Log.Info("evaluating")
	table, err := task.Evaluate(ctx, r.trainer, policy)
	if err != nil {
		return nil, nil, err
	}
	journal.Remove()
	return policy, table, nil
}

// runner returns who does the run's calls, or nil if that is this process.
func (r *request) runner(run *task.Run) calls.Runner {
	if r.sites() > 0 { // sites do nothing but their own rounds
		return nil
	}
	return run.Learner
}

// sites returns how many the run expects, or 0 if it is not a federation.
func (r *request) sites() int {
	if f, ok := r.trainer.(task.Federator); ok {
		return f.Sites()
	}
	return 0
}

// policy returns the one that the run's folder holds in the end.
func (r *request) policy(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	if keeper, ok := r.trainer.(task.Keeper); ok {
		if err := keeper.Keep(run); err != nil {
			return nil, err
		}
	}
	if policy, results := finished(run.Folder.Dir); policy != nil {
		run.Steps = results.Steps
		run.Trained = time.Duration(results.Seconds * float64(time.Second))
		if f, ok := r.trainer.(task.Federator); ok && f.Sites() > 0 {
			if err := f.HandOver(ctx, run, policy); err != nil {
				return nil, err
			}
		}
		return policy, nil
	}
	policy, err := r.trainer.Train(ctx, run)
	if err != nil {
		return nil, err
	}
	return policy, run.Folder.Write(runfolder.Policy, policy.Encode())
}

// results is what --json prints.
type results struct {
	Task          string        `json:"task"`
	Run           string        `json:"run"`
	Steps         int           `json:"steps,omitempty"`
	Seconds       float64       `json:"seconds,omitempty"`
	WeightsSHA256 string        `json:"weights_sha256"`
	Deployed      string        `json:"deployed"`
	Results       *report.Table `json:"results"`
	Details       *report.Table `json:"details,omitempty"`
	Breakdown     *report.Table `json:"breakdown,omitempty"` // a second one, such as a forecast's by lead
	Notes         []string      `json:"notes"`
	*report.Privacy
}

// show prints the closing table.
func show(asJSON bool, r results, policy *policyfile.File, table report.Table) error {
	r.Task = policy.Task
	r.WeightsSHA256 = policy.WeightsSHA256()
	if asJSON {
		r.Deployed = task.Deployed(policy, &table)
		r.Results = &table
		r.Details = table.Details
		if table.Details != nil {
			r.Breakdown = table.Details.Details
		}
		r.Privacy = table.Privacy
		r.Notes = append([]string{table.Title, table.Verdict.String()}, table.Notes...)
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	var closing []string
	if r.Steps > 0 {
		closing = append(closing, fmt.Sprintf("Trained for %d steps in %.1f s, %.0f a second.", r.Steps, r.Seconds, float64(r.Steps)/r.Seconds))
	}
	closing = append(closing, fmt.Sprintf("Run %s, weights %.16s", r.Run, r.WeightsSHA256))
	return table.Print(os.Stdout, closing...)
}
