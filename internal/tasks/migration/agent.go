package migration

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
)

// The ways of learning, which also name the policy's row.
const (
	worthAgent = "worth"
	dppoAgent  = "dppo"
)

// agentFlags say how the policy learns, and for how long.
type agentFlags struct {
	Agent  string `default:"auto" enum:"auto,worth,dppo" help:"worth learns what the search's changes are worth in later slots, and dppo a policy that chooses among them. auto is worth, unless a flag of PPO is given."`
	Trials int    `placeholder:"N" help:"Pairs of rollouts that the worth is learnt from. Each search is tuned on a third as many. Default: one for each training slot up to 1,536, and three times that if moves are slow."`
}

// ChooseDefaults implements task.DefaultChooser.
func (a *agentFlags) ChooseDefaults(given func(flag string) bool) {
	if a.Agent == "auto" {
		a.Agent = worthAgent
		flags := kong.Must(new(ppo.Settings), defaults, kong.NoDefaultHelp()).Model.Flags
		if slices.ContainsFunc(flags, func(flag *kong.Flag) bool { return given(flag.Name) }) {
			a.Agent = dppoAgent
		}
	}
}

// trials returns how many the worth gets. More than there are slots would only learn their luck.
func (t *trainer) trials() int {
	const usual = 1536
	trials := min(usual, t.trainingSlots())
	if t.model.Timing != (migration.Timing{}) { // violations then come in runs, and take more trials to average
		trials *= 3
	}
	return cmp.Or(t.Learning.Trials, trials)
}

func (t *trainer) checkAgent() error {
	if err := validate.Between("--trials", t.Learning.Trials, 0, 1e8); err != nil || t.Learning.Agent == dppoAgent {
		return err
	}
	if t.Preset == "paper" {
		return errors.New("--preset paper learns with DPPO, and cannot go with --agent worth")
	}
	var usual ppo.Settings
	if err := kong.ApplyDefaults(&usual, defaults); err != nil {
		return err
	}
	usual.ChooseDefaults(func(string) bool { return false })
	if !reflect.DeepEqual(t.PPO, usual) {
		return errors.New("the flags of PPO, such as --steps, do not apply to --agent worth: its length is --trials")
	}
	return nil
}
