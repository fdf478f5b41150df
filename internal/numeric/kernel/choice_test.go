package kernel

import (
	"testing"
	"time"
)

func TestTheSetWithTheBestTimeIsChosen(t *testing.T) {
	wide := instructionSet{name: "wide"}
	narrow := instructionSet{name: "narrow"}
	for want, usual := range map[string]map[string]time.Duration{
		"wide":   {"wide": 10, "narrow": 19},
		"narrow": {"wide": 11, "narrow": 10},
	} {
		calls := 0
		got := faster(wide, narrow, func(set instructionSet) time.Duration {
			calls++
			if set.name == want && calls%3 != 0 { // it is interrupted more often than not
				return 1000
			}
			return usual[set.name]
		})
		if got.name != want {
			t.Errorf("with times of %v, it chose the %s set", usual, got.name)
		}
	}
}
