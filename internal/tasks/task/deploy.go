package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Choose returns the method with a name, which is that of --method or else the policy
// file's Deployed. If neither has one it returns the first, which is the learned one.
func Choose[M any](chosen string, methods []M, name func(M) string) (none M, _ error) {
	var names []string
	for _, m := range methods {
		if chosen == "" || chosen == name(m) {
			return m, nil
		}
		names = append(names, name(m))
	}
	return none, fmt.Errorf("--method must be one of %s, not %q", strings.Join(names, ", "), chosen)
}

// A Choice is the flag --method of a command that acts.
type Choice struct {
	Method string `placeholder:"NAME" help:"A method from the run's table. Default: the one that training deployed."`
}

// Deployed returns the name of the method that a policy file deploys, given its table.
func Deployed(policy *policyfile.File, table *report.Table) string {
	if len(table.Rows) == 0 {
		return policy.Deployed
	}
	return cmp.Or(policy.Deployed, table.Rows[0].Method)
}

// Evaluate returns an evaluator's table, and adds to its verdict what is deployed.
func Evaluate(ctx context.Context, evaluator Evaluator, policy *policyfile.File) (*report.Table, error) {
	table, err := evaluator.Evaluate(ctx, policy)
	if err != nil || len(table.Rows) == 0 {
		return table, err
	}
	table.Verdict.Deployed = report.Sentences(deployment(table, Deployed(policy, table)), table.Verdict.Deployed)
	return table, nil
}

// deployment says which method acts when the run is used. The headline is the learned
// method's, so of any other it says how that stands to what users run today.
func deployment(table *report.Table, deployed string) string {
	learned := table.Rows[0]
	if deployed == learned.Method {
		return fmt.Sprintf("The run deploys %s [%s].", learned.Called(), deployed)
	}
	row := report.Row{Method: deployed}
	if i := slices.IndexFunc(table.Rows, func(r report.Row) bool { return r.Method == deployed }); i >= 0 {
		row = table.Rows[i]
	}
	choice := fmt.Sprintf("The run deploys %s [%s], which beat %s when training compared them, before this test.", row.Called(), deployed, learned.Called())
	return report.Sentences(choice, row.Standing)
}
