package envs_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
)

func TestShapesWithPartsAreEqualAfterAJourney(t *testing.T) {
	shape := envs.Shape{Observations: 1, Masked: true, Parts: envs.PartsOf(envs.Choice(3), envs.Real(0, 0.1), envs.Whole(1, 99), envs.MaskedWhole(2, 5))}
	if err := shape.Check(); err != nil || shape.Values() != 4 || shape.MaskLength() != 7 {
		t.Fatal(err, shape.Values(), shape.MaskLength())
	}
	for _, sent := range []envs.Shape{shape, {Observations: 1, Actions: 2}} {
		var byJSON, byMsgpack envs.Shape
		text, _ := json.Marshal(sent)
		if json.Unmarshal(text, &byJSON) != nil || codec.Unmarshal(codec.Marshal(sent), &byMsgpack) != nil || byJSON != sent || byMsgpack != sent {
			t.Errorf("%v came back as %v and %v", sent, byJSON, byMsgpack)
		}
	}
	if envs.PartsOf(envs.Choice(3)) == envs.PartsOf(envs.Whole(0, 2)) {
		t.Error("a choice is equal to a whole number")
	}
}

func TestPartsThatNoPolicyCanHaveAreRefused(t *testing.T) {
	of := func(parts ...envs.Part) envs.Shape { return envs.Shape{Parts: envs.PartsOf(parts...)} }
	for want, shape := range map[string]envs.Shape{
		"part 1 of an action has no value": of(envs.Choice(2), envs.Choice(0)),
		"no value from NaN":                of(envs.Real(math.NaN(), 1)),
		"needs finite bounds":              of(envs.Real(0, math.Inf(1))),
		"within ±16777216":                 of(envs.Whole(0, 1<<24+1)),
		"needs whole bounds":               of(envs.Part{Kind: envs.KindWhole, High: 2.5}),
		`the kind "int"`:                   of(envs.Part{Kind: "int"}),
		"cannot be masked":                 of(envs.Part{Kind: envs.KindReal, Masked: true}),
		"and the shape is not":             of(envs.MaskedWhole(0, 3)),
		"the number of choices":            of(envs.Choice(1<<16), envs.Choice(1)),
		"the number of parts":              of(slices.Repeat([]envs.Part{envs.Real(0, 1)}, 1<<16+1)...),
		"no part is a choice":              {Masked: true, Parts: envs.PartsOf(envs.Whole(0, 3))},
		"no number of actions":             {Actions: 3, Parts: envs.PartsOf(envs.Choice(3))},
	} {
		shape.Observations = 1
		if err := shape.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
