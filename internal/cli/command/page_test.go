package command

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
)

type clumsy struct{ task.Evaluator }

func (clumsy) Illustrate(context.Context, *policyfile.File) ([]report.Picture, error) { panic("oops") }

func TestAPanicInDrawingCostsOnlyThePictures(t *testing.T) {
	run := page.Run{Results: &page.Results{Table: &report.Table{Notes: []string{"The verdict."}}}}
	illustrate(t.Context(), clumsy{}, nil, run.Results, hclog.NewNullLogger())
	if html, err := run.Page(); err != nil || !strings.Contains(string(html), "<h1>The verdict.") || !strings.Contains(string(html), "could not be drawn: oops") {
		t.Error(err, string(html))
	}
}

func TestThePageGivesTheTimeLeftOnlyWhileThereIsProgress(t *testing.T) {
	now := time.Now()
	training := learner.Status{Round: 3, Rounds: 10}
	for _, c := range []struct {
		status learner.Status
		stage  *progress.Standing
		want   string
	}{
		{status: training, want: "working 3/10 [{time left in this stage not known yet}] Training: 3 of 10"},
		{status: training, stage: &progress.Standing{At: now, Left: 95 * time.Second}, want: "working 3/10 [{time left in this stage about 1 min 35 s}] Training"},
		{status: training, stage: &progress.Standing{At: now.Add(-time.Minute), Left: time.Hour + time.Second, Longest: time.Minute}, want: "working 3/10 [{time left in this stage about 1 h}]"},
		{status: training, stage: &progress.Standing{At: now.Add(-time.Minute), Left: time.Hour, Longest: time.Second}, want: "stalled 3/10 [] Training"},
		{stage: &progress.Standing{Name: "tuning", Done: 2, Total: 8, At: now, Left: time.Second}, want: "working 2/8 [{time left in this stage about 1 s}] Now tuning: 2 of 8"},
	} {
		live := &page.Live{Time: now, State: page.Working, Actors: make([]page.Actor, 1)}
		lines := describeWork(live, c.status, c.stage)
		if got := fmt.Sprintf("%s %d/%d %v %s", live.State, live.Done, live.Total, live.Facts, lines[0]); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheLearnerWaitsForEveryWatcher(t *testing.T) {
	var live *livePage
	poll := func(watcher string) string {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Troupe-Poll", watcher)
		answer := httptest.NewRecorder()
		live.ServeHTTP(answer, request)
		return answer.Body.String()
	}
	synctest.Test(t, func(t *testing.T) {
		live = newLivePage("task", nil)
		poll("first")
		poll("second")
		var exited atomic.Bool
		go func() {
			live.stop(errors.New("the disk is full"), "learner resume run")
			exited.Store(true)
		}()
		for _, watcher := range []string{"first", "second"} {
			time.Sleep(time.Second)
			if exited.Load() {
				t.Fatalf("the learner did not wait for the %s", watcher)
			}
			if html := poll(watcher); !strings.Contains(html, "The cause: the disk is full.") || !strings.Contains(html, "<code>learner resume run<") {
				t.Errorf("the %s got %s", watcher, html)
			}
		}
		time.Sleep(10 * time.Millisecond)
		if !exited.Load() {
			t.Error("the learner waits for nobody")
		}
	})
}
