package actor

import (
	"slices"
	"testing"

	"github.com/troupe/troupe/protocol"
)

func TestInputsAreBoundedAndTheLongestUnusedGoFirst(t *testing.T) {
	memory := make([]byte, 2*keptInputBytes)
	var in inputs
	for number := 1; number <= 3; number++ {
		in.add(&protocol.Input{Number: number, Data: memory[:keptInputBytes/2]})
	}
	if _, found := in.use(1); !found {
		t.Error("an input went before its ticket came")
	}
	if got := in.trim(); !slices.Equal(got, []int{1, 3}) {
		t.Errorf("it holds %v", got)
	}
	if _, found := in.use(2); found {
		t.Error("it holds more than it says")
	}

	in.add(&protocol.Input{Number: 4, Data: memory})
	if got := in.trim(); !slices.Equal(got, []int{4}) {
		t.Errorf("after a large input it holds %v", got)
	}

	for number := range 2 * keptInputs {
		in.add(&protocol.Input{Number: 5 + number})
	}
	if got := in.trim(); len(got) != keptInputs || len(in) != keptInputs {
		t.Errorf("it says that it holds %d small inputs, and holds %d", len(got), len(in))
	}
}
