package task

import (
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/rival"
	"github.com/troupe/troupe/internal/serve"
)

// A Server is a task's part of "policy serve RUN". Its fields with kong tags are
// further flags of that command, such as --method, and come from the command line
// alone. internal/tasks/cartpole has a whole one.
type Server interface {
	// Endpoints loads all that is needed to answer. The run is a folder or a policy
	// file, as the user named it. An endpoint has the name of the task's command,
	// takes what that reads and answers with what it prints, through the same types.
	Endpoints(run string, policy *policyfile.File, log hclog.Logger) ([]serve.Endpoint, error)
}

// A Referee is an Evaluator that can judge a researcher's own method: the --answers
// or the --controller of "policy eval". Package rival shows how to play one.
type Referee interface {
	// Admit is called before Prepare, and only if there is such a method. Evaluate
	// then ends its table with a row named report.Own, played on the same inputs as the
	// rest, which report.Table.Verdict counts. If a file or a program makes no sense
	// for the task, Admit returns an error that says why, and what to do instead.
	Admit(own *rival.Rival) error
}
