package actor

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/protocol"
)

// rollout is the work of PPO: play the policy, and send the experience or,
// in DPPO, what it does to the weights.
type rollout struct {
	*ppo.Rollout
	local  *ppo.Local // in DPPO
	seed   uint64
	params Decoded[ppo.Params]
}

// NewRollout returns a worker that plays a simulator for a PPO learner.
func NewRollout(simulator envs.Simulator, settings ppo.Settings, seed uint64) Worker {
	return newRollout(ppo.NewRollout(simulator, settings), settings, seed)
}

// NewSetRollout is NewRollout for copies that step together.
func NewSetRollout(set vecenv.Set, settings ppo.Settings, seed uint64) Worker {
	return newRollout(ppo.NewSetRollout(set, settings), settings, seed)
}

// NewRolloutOf is NewRollout for a simulator with either kind of action.
func NewRolloutOf[A envs.Action](simulator envs.SimulatorOf[A], settings ppo.Settings, seed uint64) Worker {
	return newRollout(ppo.NewRolloutOf(simulator, settings), settings, seed)
}

func newRollout(play *ppo.Rollout, settings ppo.Settings, seed uint64) Worker {
	r := &rollout{Rollout: play, seed: seed}
	if settings.DPPO {
		r.local = ppo.NewLocal(r.Model(), settings, seed)
	}
	return r
}

func (r *rollout) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{}, &protocol.Params{Data: codec.Marshal(r.Model().Initial(r.seed))}
}

func (r *rollout) admit(p *ppo.Params) error {
	err := r.Model().Check(p)
	if err == nil {
		r.Use(p)
	}
	return err
}

func (r *rollout) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	results, err := r.play([]*protocol.Ticket{ticket}, params)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// DoAll implements Bundler: tickets that have the same parameters go through the policy together.
func (r *rollout) DoAll(tickets []*protocol.Ticket, params []*protocol.Params) (results []*protocol.Result, _ error) {
	for from := 0; from < len(tickets); from = len(results) {
		most := min(from+r.Abreast(), len(tickets))
		to := from + 1
		for to < most && params[to] == params[from] {
			to++
		}
		more, err := r.play(tickets[from:to], params[from])
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

func (r *rollout) play(tickets []*protocol.Ticket, params *protocol.Params) ([]*protocol.Result, error) {
	p, err := r.params.Get(params, r.admit)
	if err != nil {
		return nil, err
	}
	starts := make([]ppo.Start, len(tickets))
	for i, t := range tickets {
		starts[i] = ppo.Start{Shard: t.Shard, Snapshot: t.Snapshot, Random: random.New(r.seed, "rollout", t.Round, t.Shard)}
	}
	outcomes, err := r.PlayAll(starts)
	if err != nil {
		return nil, err
	}
	results := make([]*protocol.Result, len(tickets))
	for i, outcome := range outcomes {
		var data any = outcome.Batch
		if r.local != nil {
			data = r.local.Learn(p, params.Version, tickets[i].Shard, outcome.Batch)
		}
		results[i] = &protocol.Result{Data: codec.Marshal(data), Snapshot: outcome.Snapshot}
	}
	return results, nil
}
