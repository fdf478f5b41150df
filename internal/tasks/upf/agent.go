package upf

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/store/config"
)

// ChooseDefaults implements task.DefaultChooser. PPO starts from the rule, with settings that suit
// that, unless its flags ask for a training of their own.
func (t *trainer) ChooseDefaults(given func(flag string) bool) {
	hasTrace := t.Trace.File.Path != "" || t.Trace.Query.Query != ""
	isPPO := t.Agent == "ppo" || t.Agent == "auto" && !hasTrace && t.From.Path == ""
	setsPPO := slices.ContainsFunc(kong.Must(new(ppo.Settings), defaults, kong.NoDefaultHelp()).Model.Flags, func(f *kong.Flag) bool {
		return f.Name != "shards" && given(f.Name)
	})
	if !given("start") && isPPO && !setsPPO {
		t.Start = fromRule
	}
	if t.Start != fromRule {
		return
	}
	if !given("dppo") && !given("lag") {
		t.PPO.DPPO = true
	}
	// Several small steps on a shard's few rows would make a good policy restless. So each takes one, on all of them.
	if !given("epochs") && t.PPO.DPPO {
		t.PPO.Epochs = 1
	}
	if !given("minibatch") && t.PPO.DPPO {
		t.PPO.Minibatch = min(t.PPO.RoundSteps(), ppo.MaxMinibatch)
	}
	if !given("hidden") {
		t.PPO.Hidden = []int{32, 32}
	}
	if !given("learning-rate") {
		t.PPO.LearningRate = 0.002
	}
}

// chooseAgent settles --agent auto, and opens the policy to start from.
func (t *trainer) chooseAgent(log hclog.Logger) error {
	var usual ppo.Settings
	if err := kong.ApplyDefaults(&usual, defaults); err != nil {
		return err
	}
	setsPPO := !reflect.DeepEqual(t.PPO, usual)
	hasLast := t.From.Path != ""
	if t.Agent == "auto" {
		t.Agent = "ppo"
		if hasLast || t.Trace.File.Path != "" && !setsPPO {
			t.Agent = correction
		}
	}
	switch {
	case t.Agent != correction && hasLast:
		return fmt.Errorf("--from continues a correction, and cannot go with --agent %s", t.Agent)
	case t.Start == fromRule && (t.Agent != "ppo" || t.PPO.Recurrent):
		return errors.New("--start rule is for --agent ppo, without --recurrent")
	case t.Agent == correction && setsPPO:
		return errors.New("the flags of PPO, such as --steps, do not apply to a correction: its length is --correction-rounds")
	case !hasLast:
		return nil
	}

	last, err := decode(t.From.Path, t.From.Text)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	t.last = last
	if last.saved.Correction == nil {
		log.Info(fmt.Sprintf("--from holds a %s policy, so only its pool is carried over, and learning starts from the tuned rule", last.saved.Agent))
	}
	return nil
}

// inherited implements Task.Inherited: the flags of the pool keep the last policy's values.
func inherited(from config.Policy) ([]byte, error) {
	last, err := decode(from.Path, from.Text)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	last.Pool.Balancer = cmp.Or(last.Pool.Balancer, upf.Pooled) // the first release's files name none
	text, _, err := config.Record(name, kong.Must(&last.Pool, kong.NoDefaultHelp()).Model.Flags)
	return text, err
}
