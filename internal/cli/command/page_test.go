package command

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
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
