package task

import (
	"context"

	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/report"
)

// An Illustrator is an Evaluator that can show a policy at work, in report.html.
type Illustrator interface {
	// Illustrate is called after Evaluate, on the same value and with the same
	// policy, so it may use what that worked out. It is part of every run, and
	// should take a small part of the time that Evaluate does. If it fails, the
	// report says so in place of the pictures, and the run loses nothing else.
	Illustrate(ctx context.Context, policy *policyfile.File) ([]report.Picture, error)
}
