package troupe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/tasks/usersim"
)

// checkBaselines returns an error unless each baseline can be a row of the table.
func (t Task[S, A]) checkBaselines() error {
	taken := []string{"", usersim.Trained, usersim.Random, report.Own}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(t.Baselines)), slices.Sorted(maps.Keys(t.InformedBaselines))) {
		if slices.Contains(taken, name) || t.Baselines[name] == nil && t.InformedBaselines[name] == nil {
			return fmt.Errorf("the baseline %q needs a function, and a name that the table does not have already", name)
		}
		taken = append(taken, name)
	}
	return nil
}

// baselines returns the task's, for playing on a set.
func (e *evaluator[S, A]) baselines(set *vecenv.Local[A]) (all []usersim.Baseline) {
	seen := set.Shape().Seen()
	for _, name := range slices.Sorted(maps.Keys(e.task.Baselines)) {
		begin := func(int) usersim.Controller {
			control := e.task.Baselines[name](&e.Settings)
			return func(dst, observation []float32, allowed []bool) ([]float32, error) {
				return vecenv.Row(dst, control(slices.Clip(observation[:seen]), slices.Clone(allowed))), nil
			}
		}
		all = append(all, usersim.Baseline{Name: name, Begin: begin})
	}
	clone := func() envs.EnvOf[A] { return e.clone(set.Envs()[0]) }
	for _, name := range slices.Sorted(maps.Keys(e.task.InformedBaselines)) {
		begin := func(int) usersim.Controller {
			control := e.task.InformedBaselines[name](&e.Settings)
			return func(dst, observation []float32, allowed []bool) ([]float32, error) {
				return vecenv.Row(dst, control(observation, slices.Clone(allowed), clone)), nil
			}
		}
		all = append(all, usersim.Baseline{Name: name, Begin: begin, Informed: true})
	}
	return all
}

// clone goes through a snapshot, as an actor does. It panics if the state cannot
// be read back, which breaks the contract, and which the table's player reports.
func (e *evaluator[S, A]) clone(env envs.EnvOf[A]) envs.EnvOf[A] {
	twin := e.simulator.New()
	if err := codec.Unmarshal(codec.Marshal(env.State()), twin.State()); err != nil {
		panic(fmt.Errorf("the simulator's state cannot be copied: %w", err))
	}
	return twin
}
