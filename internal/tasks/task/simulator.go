package task

import "github.com/troupe/troupe/internal/store/policyfile"

// A Describer is a Trainer whose simulator is not in its settings or its inputs. A run
// is resumed only with a simulator that is described as its own was. Descriptions are
// stored, so a later release may add keys but must keep the values of the others.
type Describer interface {
	// Describe is called after Prepare.
	Describe() map[string]string
	// DescribeTrained describes the simulator that a policy was trained on.
	DescribeTrained(policy *policyfile.File) (map[string]string, error)
}
