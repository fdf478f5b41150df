package outside

import (
	"fmt"

	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/usersim"
)

// Describe implements task.Describer.
func (t *trainer) Describe() map[string]string { return describe(t.spec.Simulator) }

// DescribeTrained implements task.Describer.
func (*trainer) DescribeTrained(file *policyfile.File) (map[string]string, error) {
	policy, err := usersim.Load(file)
	if err != nil {
		return nil, err
	}
	facts := describe(policy.Description)
	delete(facts, "masked") // the first release's adapter overlooked some of Gymnasium's masks
	return facts, nil
}

// describe has the keys of the protocol's first line on which training depends.
func describe(d vecenv.Description) map[string]string {
	facts := map[string]string{
		"name":         d.Name,
		"observations": fmt.Sprint(d.Observations),
		"actions":      fmt.Sprint(d.Actions),
		"continuous":   fmt.Sprint(d.Continuous),
		"low":          fmt.Sprint(d.Low),
		"high":         fmt.Sprint(d.High),
		"masked":       fmt.Sprint(d.Masked),
		"hints":        fmt.Sprint(d.Hints),
		"described":    fmt.Sprint(d.Described),
	}
	if d.Parts.Len() > 0 {
		facts["parts"] = d.Parts.String()
	}
	return facts
}
