package ppo

import (
	"math"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/store/policyfile"
)

func TestAnOnlineAgentUnlearnsWhatNoLongerPays(t *testing.T) {
	pays := func(best, action int) float64 {
		if action == best {
			return 6
		}
		return 5
	}
	simulator := toy{step: func(action, _ int) envs.Step { return envs.Step{Reward: pays(0, action)} }}
	s := settings(60)
	s.ReLU = true
	s.Discount = 1
	s.AverageReward = 0.1
	s.GAELambda = 0.5
	s.Entropy = 0.2
	s.Anneal = false
	s.GlobalStep = 1
	s.Staleness = 1
	trainer, rollout := train(t, simulator, s, nil)
	if !(math.Abs(trainer.AverageReward-5.95) <= 0.07) {
		t.Errorf("the average reward is %v", trainer.AverageReward)
	}
	file, _ := policyfile.New("toy", rollout.Model().Policy(&trainer.Params).OnlineTensors(), nil)
	online, err := LoadOnline(file, simulator.Shape(), s)
	if err != nil {
		t.Fatal(err)
	}
	wide := simulator.Shape()
	wide.Observations = 1 << 16
	if _, err := LoadOnline(file, wide, s); err == nil || !strings.Contains(err.Error(), "fewer weights") {
		t.Errorf("a model far larger than its file gave %v", err)
	}
	agent := online.Agent()
	action := 0
	counts := [100][3]int{}
	for step := range 100 * 64 {
		action = agent([]float32{100, 0}, nil, pays(2, action))
		counts[step/64][action]++
	}
	if counts[0][0] < 50 || counts[99][2] < 50 {
		t.Errorf("it took %v at first and %v at last", counts[0], counts[99])
	}
}
