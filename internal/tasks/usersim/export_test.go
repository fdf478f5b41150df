package usersim

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
)

func TestExportsGiveTheSameActions(t *testing.T) {
	onnxtest.Require(t)
	continuous := envs.Shape{Observations: 6, Hints: 1, Actions: 3, Continuous: true}
	for _, d := range []vecenv.Description{
		{Name: "masked", Shape: envs.Shape{Observations: 6, Hints: 1, Actions: 4, Masked: true}},
		{Name: "plain", Shape: continuous},
		{Name: "scaled", Shape: continuous, Low: []float32{-2, 0, 5}, High: []float32{2, 0.1, 5}},
	} {
		model := ppo.NewModel(d.Shape, []int{8})
		rng := random.Source(1)
		params := model.Initial(1)
		for i, x := range nntest.Normal(&rng, 1, len(params.Policy)).Data { // so that some actions are clipped, and some not
			params.Policy[i] = x / 2
		}
		file, _ := policyfile.New("test", model.Policy(&params).Tensors(), settings{format, d, 1})
		policy, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		graph, err := new(Evaluation).Export(file)
		if err != nil {
			t.Fatal(err)
		}
		states := onnxtest.Draw(d.Shape, 200, 20)
		var want []float32
		states.Each(func(observation []float32, allowed []bool) {
			if !d.Masked {
				allowed = nil
			}
			row, err := policy.Act(observation, allowed, nil)
			want = append(want, row...)
			if err != nil {
				t.Fatal(err)
			}
		})
		t.Log(d.Name, onnxtest.Match(t, d.Name, onnxtest.Run(t, graph, states.Feed(states.Rows))[0]["action"], want, 1))
	}
}

func TestExportsGiveActionsInTheSimulatorsForm(t *testing.T) {
	onnxtest.Require(t)
	type output struct{ shape, positions []int }
	for text, outputs := range map[string]map[string]output{
		`"actions": 3, "masked": true, "form": 0, "sizes": [3], "starts": [-1]`: {"action": {nil, []int{0}}},
		`"actions": 12, "form": [0, 1], "sizes": [3, 4], "starts": [0, 7]`:      {"action": {[]int{2}, []int{0, 1}}},
		`"actions": 12, "form": {"z": 0, "a": [[1, 2]]}, "sizes": [3, 2, 2], "starts": [1, 0, 5]`: {
			"action.z": {nil, []int{0}}, "action.a": {[]int{1, 2}, []int{1, 2}},
		},
		`"actions": 4, "masked": true, "mask_by_part": true, "form": [0, 1], "sizes": [2, 2], "starts": [0, 3]`: {"action": {[]int{2}, []int{0, 1}}},
		`"actions": 2, "continuous": true, "form": [0, [1]]`:                                                    {"action.0": {nil, []int{0}}, "action.1": {[]int{1}, []int{1}}},
	} {
		var d vecenv.Description
		if err := json.Unmarshal([]byte(`{"observations": 6, `+text+`}`), &d); err != nil {
			t.Fatal(err)
		}
		model := ppo.NewModel(d.Shape, []int{8})
		params := model.Initial(1)
		file, _ := policyfile.New("test", model.Policy(&params).Tensors(), settings{format, d, 1})
		policy, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		graph, _ := new(Evaluation).Export(file)
		states := onnxtest.Draw(d.Shape, 50, 20)
		got := onnxtest.Run(t, graph, states.Feed(states.Rows))[0]
		for name, o := range outputs {
			var want []float32
			states.Each(func(observation []float32, allowed []bool) {
				allowed = d.JointMask(allowed)
				row, _ := controllers(policy.network)(0)(nil, observation, allowed)
				for _, j := range o.positions {
					switch {
					case d.Masked && !slices.Contains(allowed, true):
						want = append(want, float32(d.Starts[j]-1))
					case d.Continuous:
						want = append(want, row[j])
					default:
						want = append(want, float32(d.Spell(int(row[0]))[j]))
					}
				}
			})
			onnxtest.Match(t, name, got[name], want, 1)
			if !slices.Equal(got[name].Shape[1:], o.shape) {
				t.Errorf("%s: %s has the shape %v", text, name, got[name].Shape)
			}
		}
	}
}

func TestExportsGivePartsAndCarryTheMemory(t *testing.T) {
	onnxtest.Require(t)
	const choice = `{"kind": "choice", "low": 1, "high": 3}, `
	const window = `{"kind": "whole", "low": 15, "high": 1023}, `
	const medley = `"masked": true, "parts": [{"kind": "real", "low": -3, "high": 5}, {"kind": "whole", "high": 2}, ` + choice + choice + window +
		`{"kind": "whole", "low": -9, "high": 9, "masked": true}]`
	for text, outputs := range map[string]map[string][]int{
		medley: {"action": {0, 1, 2, 3, 4, 5}},
		medley + `, "form": {"share": 0, "cells": [2, 3], "rest": [5, 4, 1]}`:    {"action.share": {0}, "action.cells": {2, 3}, "action.rest": {5, 4, 1}},
		`"parts": [` + choice + window + window + `{"kind": "real", "high": 1}]`: {"action": {0, 1, 2, 3}},
		`"actions": 3, "masked": true`:                                           {"action": {0}},
		`"actions": 2, "continuous": true`:                                       {"action": {0, 1}},
	} {
		var d vecenv.Description
		if err := json.Unmarshal([]byte(`{"observations": 8, "hints": 1, `+text+`}`), &d); err != nil {
			t.Fatal(err)
		}
		model := ppo.Settings{Hidden: []int{8}, Recurrent: true}.Model(d.Shape)
		rng := random.Source(1)
		params := model.Initial(1)
		for i := range params.Policy {
			params.Policy[i] = float32(0.2 * rng.Normal())
		}
		file, _ := policyfile.New("test", model.Policy(&params).Tensors(), settings{format, d, 1})
		policy, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		graph, _ := new(Evaluation).Export(file)

		// Each step of one episode is a row of the feed, with the memory that it had.
		states := onnxtest.Draw(d.Shape, 60, 2)
		memory := make([]float32, policy.MemoryLength())
		memories := slices.Clone(memory)
		want := map[string][]float32{}
		states.Each(func(observation []float32, allowed []bool) {
			row, err := policy.Act(observation, allowed[:d.MaskLength()], memory)
			if err != nil {
				t.Fatal(err)
			}
			memories = append(memories, memory...)
			for name, positions := range outputs {
				for _, j := range positions {
					want[name] = append(want[name], row[j])
				}
			}
		})
		want["next_memory"] = memories[len(memory):]
		feed := states.Feed(states.Rows)
		feed["memory"] = onnxtest.Of(memories[:states.Rows*len(memory)], states.Rows, len(memory))
		nothing := states.Feed(1)
		nothing["memory"] = onnxtest.Of(memory, 1, len(memory))
		clear(nothing["allowed"].Data)
		got := onnxtest.Run(t, graph, feed, nothing)
		for name, values := range want {
			onnxtest.Match(t, name, got[0][name], values, 1)
		}
		if cells, ok := got[1]["action.cells"]; ok {
			onnxtest.Match(t, "the cells if none is allowed", cells, []int{0, 0}, 1)
		}
	}
}

// drawParts returns parts of every kind, some of them in runs of like parts.
func drawParts(rng *random.Source, masked bool) envs.Parts {
	kinds := []envs.Part{envs.Choice(1), envs.Choice(4), envs.Whole(-1, 2), envs.Whole(-20, 20), envs.Whole(1, 64), envs.Real(-3, 5), envs.Real(2, 2)}
	var parts []envs.Part
	if masked {
		maskable := []envs.Part{envs.Choice(3), envs.MaskedWhole(5, 7), envs.MaskedWhole(-9, 9), envs.MaskedWhole(2, 40)}
		kinds = append(kinds, maskable...)
		parts = append(parts, maskable[rng.IntN(len(maskable))])
	}
	for range rng.IntN(4) + 1 - len(parts) {
		run := slices.Repeat([]envs.Part{kinds[rng.IntN(len(kinds))]}, 1+rng.IntN(3))
		parts = slices.Insert(parts, rng.IntN(2)*len(parts), run...)
	}
	return envs.PartsOf(parts...)
}

func TestExportsOfAnyPartsAnswerAsTheServerDoes(t *testing.T) {
	onnxtest.Require(t)
	for seed := range 16 {
		rng := random.New(1, "parts", seed)
		masked := seed%2 == 0
		recurrent := seed%4 < 2
		d := vecenv.Description{Shape: envs.Shape{Observations: 8, Hints: 1, Masked: masked, Parts: drawParts(&rng, masked)}}
		model := ppo.Settings{Hidden: []int{8}, Recurrent: recurrent}.Model(d.Shape)
		params := model.Initial(1)
		for i := range params.Policy {
			params.Policy[i] = float32(0.2 * rng.Normal())
		}
		for i := range params.Observations.Mean {
			params.Observations.Mean[i] = float32(rng.Normal())
			params.Observations.Deviation[i] = float32(rng.Uniform(0.5, 2))
		}
		file, _ := policyfile.New("test", model.Policy(&params).Tensors(), settings{Format: format, Simulator: d, Copies: 1})
		policy, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		graph, err := new(Evaluation).Export(file)
		if err != nil {
			t.Fatal(err)
		}

		states := onnxtest.Draw(d.Shape, 30, 2)
		width := policy.MemoryLength()
		memories := make([]float32, width) // before each step, and after the last
		var actions []float32
		states.Each(func(observation []float32, allowed []bool) {
			asked := request{state: state{Observation: observation, Allowed: allowed[:d.MaskLength()]}}
			asked.Memory = slices.Clone(memories[len(memories)-width:])
			served, err := policy.answer(t.Context(), &asked)
			if err != nil {
				t.Fatal(err)
			}
			actions = append(actions, served.Action.([]float32)...)
			memories = append(memories, served.Memory...)
		})
		feed := states.Feed(states.Rows)
		if recurrent {
			feed["memory"] = onnxtest.Of(memories[:states.Rows*width], states.Rows, width)
		}
		got := onnxtest.Run(t, graph, feed)[0]
		onnxtest.Match(t, "the action of "+d.Parts.String(), got["action"], actions, 1)
		if recurrent {
			onnxtest.Match(t, "next_memory", got["next_memory"], memories[width:], 1)
		}
		checkPartsProbabilities(t, states, got)
	}
}

// checkPartsProbabilities requires that each choice's sum to 1, are 0 just where the mask forbids, and peak at the action.
func checkPartsProbabilities(t *testing.T, states *onnxtest.States, got onnxtest.Tensors) {
	t.Helper()
	probabilities := got["probabilities"].Data
	allowed := states.Allowed
	for i, action := range got["action"].Data {
		part := states.Part(i % states.Values())
		ownMask := allowed[:part.MaskLength()]
		allowed = allowed[part.MaskLength():]
		if part.Kind != envs.KindChoice {
			continue
		}
		own := probabilities[:part.Count()]
		probabilities = probabilities[part.Count():]
		var sum float64
		for value, probability := range own {
			sum += float64(probability)
			if (probability > 0) != ownMask[value] {
				t.Fatalf("%v: the mask %v gives the probabilities %v", states.Parts, ownMask, own)
			}
		}
		if math.Abs(sum-1) > onnxtest.Tolerance || own[int(action)] != slices.Max(own) {
			t.Fatalf("%v: the choice %v has the probabilities %v", states.Parts, action, own)
		}
	}
	if len(probabilities) > 0 {
		t.Errorf("%v: %d probabilities belong to no choice", states.Parts, len(probabilities))
	}
}
