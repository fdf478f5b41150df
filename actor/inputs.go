package actor

import (
	"slices"

	"github.com/troupe/troupe/protocol"
)

// The most that an actor keeps of a job's inputs between two orders of tickets.
const (
	keptInputs     = 256
	keptInputBytes = 64 << 20
)

// inputs are those that an actor has been sent, with the longest unused first.
type inputs []*protocol.Input

// add keeps an input until the next trim at least.
func (in *inputs) add(input *protocol.Input) {
	*in = slices.DeleteFunc(*in, func(kept *protocol.Input) bool { return kept.Number == input.Number })
	*in = append(*in, input)
}

// use returns an input's data.
func (in *inputs) use(number int) (data []byte, found bool) {
	i := slices.IndexFunc(*in, func(kept *protocol.Input) bool { return kept.Number == number })
	if i < 0 {
		return nil, false
	}
	input := (*in)[i]
	in.add(input)
	return input.Data, true
}

// trim drops what is past the bounds, and returns the numbers of the rest. The
// last one used stays whatever its size, since a job may have no other.
func (in *inputs) trim() (numbers []int) {
	var bytes int
	for _, input := range slices.Backward(*in) {
		bytes += len(input.Data)
		if len(numbers) == keptInputs || len(numbers) > 0 && bytes > keptInputBytes {
			break
		}
		numbers = append(numbers, input.Number)
	}
	*in = slices.Delete(*in, 0, len(*in)-len(numbers))
	return numbers
}
