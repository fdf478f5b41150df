package ppo

import (
	"iter"
	"runtime"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// OnlineTensors is Tensors with what a policy needs in order to go on learning.
func (p *Policy) OnlineTensors() []policyfile.Tensor {
	one := func(name string, data []float32) policyfile.Tensor {
		return policyfile.Tensor{Name: name, Shape: []int{1}, Data: data}
	}
	return append(append(p.Tensors(), policyfile.Views(&p.model.critic.Layout, p.params.Critic)...),
		one("returns.mean", p.params.Returns.Mean), one("returns.deviation", p.params.Returns.Deviation),
		one(averageReward, []float32{float32(p.params.AverageReward)}))
}

const averageReward = "reward.average"

// Online makes agents that draw their actions at random and go on learning from
// them, a Horizon at a time, with the very Rollout and Trainer that trained them.
type Online struct {
	shape    envs.Shape
	settings Settings
	params   []byte
}

// LoadOnline reads what OnlineTensors gave. The settings are those of the training.
func LoadOnline(file *policyfile.File, shape envs.Shape, settings Settings) (*Online, error) {
	settings.Hidden = file.HiddenWidths("policy")
	settings.Envs = 1
	settings.Anneal = false
	if err := settings.Check(); err != nil {
		return nil, err
	}
	model := settings.Model(shape)
	if err := file.Covers(&model.policy.Layout); err != nil {
		return nil, err
	}
	params := model.Initial(0)
	if err := file.Fill(model.Policy(&params).OnlineTensors()); err != nil {
		return nil, err
	}
	params.AverageReward = float64(file.Tensor(averageReward).Data[0])
	return &Online{shape: shape, settings: settings, params: codec.Marshal(params)}, model.Check(&params)
}

// Agent returns a function that takes an observation, and the reward for the
// last action, and returns the next. Each agent starts from the saved weights.
func (o *Online) Agent() func(observation []float32, allowed []bool, reward float64) int {
	world := &outside{shape: o.shape}
	next, stop := iter.Pull(func(yield func(int) bool) {
		world.act = yield
		o.learn(world)
	})
	handle := &next
	runtime.AddCleanup(handle, func(stop func()) { stop() }, stop)
	return func(observation []float32, allowed []bool, reward float64) int {
		world.observation = observation
		world.allowed = allowed
		world.reward = reward
		action, _ := (*handle)()
		return action
	}
}

func (o *Online) learn(world *outside) {
	rollout := NewRollout(world, o.settings)
	trainer := NewTrainer(rollout.model, o.settings, 0)
	spoilt := true
	for round := o.settings.Rounds(); !world.over; round++ {
		if spoilt { // at first, and should learning ever fail
			trainer.State = State{}
			_ = codec.Unmarshal(o.params, &trainer.Params) // LoadOnline wrote them
		}
		rollout.Use(&trainer.Params)
		batch, _, err := rollout.Play(0, nil, random.New(0, "online", round))
		if err != nil { // the caller allowed no action
			world.Step(0)
			continue
		}
		_, err = trainer.Update(round, []*Batch{batch})
		spoilt = err != nil
	}
}

// outside is an Env whose steps are taken by an agent's caller.
type outside struct {
	shape       envs.Shape
	act         func(action int) bool
	over        bool
	observation []float32
	allowed     []bool
	reward      float64
}

func (o *outside) Shape() envs.Shape { return o.shape }
func (o *outside) New() envs.Env     { return o }
func (*outside) Reset(uint64)        {}
func (*outside) State() any          { return nil }

func (o *outside) Observe(observation []float32, allowed []bool) {
	copy(observation, o.observation)
	copy(allowed, o.allowed)
}

func (o *outside) Step(action int) envs.Step {
	o.over = o.over || !o.act(action)
	return envs.Step{Reward: o.reward}
}
