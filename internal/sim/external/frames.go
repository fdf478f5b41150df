package external

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// The kinds of frame, as its second byte gives them.
const (
	resetFrame  = 'r'
	stepFrame   = 's'
	answerFrame = 'a'

	batchResetFrame = 'R'
	batchStepFrame  = 'S'
)

// The bits of the byte that says how a step ended.
const (
	terminatedBit = 1 << iota
	truncatedBit
	instantBit
)

// maxAmount bounds a reward, a cost and a budget.
const maxAmount = 1e30

func newFrame(kind byte) []byte {
	frame := make([]byte, subprocess.FrameHeader, 256)
	frame[1] = kind
	return frame
}

func (r *request) kind() byte {
	switch {
	case r.Do == "reset" && r.vector:
		return batchResetFrame
	case r.Do == "reset":
		return resetFrame
	case r.vector:
		return batchStepFrame
	}
	return stepFrame
}

// frame encodes a reset or a step.
func (r *request) frame() []byte {
	frame := newFrame(r.kind())
	for _, number := range r.Copies {
		frame = binary.LittleEndian.AppendUint32(frame, uint32(number))
	}
	for _, seed := range r.Seeds {
		frame = binary.LittleEndian.AppendUint64(frame, seed)
	}
	return subprocess.Seal(append(frame, r.rows.Bytes()...))
}

// readRequest undoes frame, for actions of one value.
func readRequest(frame []byte) (*request, error) {
	r := new(request)
	rest := arrays(frame[subprocess.FrameHeader:])
	var copies codec.Vector[int32]
	switch {
	case frame[1] == resetFrame && len(rest)%12 == 0:
		r.Do = "reset"
		copies = take[int32](&rest, len(rest)/12)
		for _, seed := range take[int64](&rest, len(copies)) {
			r.Seeds = append(r.Seeds, uint64(seed))
		}
	case frame[1] == stepFrame && len(rest)%8 == 0:
		r.Do = "step"
		copies = take[int32](&rest, len(rest)/8)
		r.rows = take[float32](&rest, len(copies))
	default:
		return nil, errors.New("a frame is neither a reset nor a step")
	}
	r.Copies = make([]int, len(copies))
	for i, number := range copies {
		r.Copies[i] = int(number)
	}
	return r, nil
}

// arrays are what is left to read of a frame.
type arrays []byte

func take[T int32 | int64 | float32 | float64](a *arrays, count int) codec.Vector[T] {
	v := make(codec.Vector[T], count)
	*a = (*a)[copy(v.Bytes(), *a):]
	return v
}

// answerBytes is the length of one copy's part of the answer to a request.
func (g *greeting) answerBytes(do string) int {
	length := 4*g.Observations + g.MaskLength()
	switch {
	case do != "step":
		return length
	case g.Constrained:
		return length + 3*8 + 1
	}
	return length + 8 + 1
}

// readFrame decodes the answer to a request. Its error follows "the simulator" in a sentence.
func (g *greeting) readFrame(frame []byte, r *request) (*reply, error) {
	n := len(r.Copies)
	rest := arrays(frame[subprocess.FrameHeader:])
	if want := n * g.answerBytes(r.Do); frame[1] != answerFrame || len(rest) != want {
		return nil, fmt.Errorf("answered a %s of %d copies with a frame of kind %q and %d bytes, not %q and %d", r.Do, n, frame[1], len(rest), answerFrame, want)
	}
	a := new(reply)
	if r.Do == "step" {
		a.Rewards = take[float64](&rest, n)
		if g.Constrained {
			a.Costs = take[float64](&rest, n)
			a.Budgets = take[float64](&rest, n)
		}
	}
	observations := take[float32](&rest, n*g.Observations)
	a.Observations = slices.Collect(slices.Chunk([]float32(observations), g.Observations))
	if r.Do == "step" {
		a.Terminated = bits(rest[:n], terminatedBit)
		a.Truncated = bits(rest[:n], truncatedBit)
		a.Instant = bits(rest[:n], instantBit)
		rest = rest[n:]
	}
	if g.Masked {
		a.Allowed = slices.Collect(slices.Chunk(bits(rest, math.MaxUint8), g.MaskLength()))
	}
	return a, errors.Join(
		within("observations", observations, math.MaxFloat32),
		within("rewards", a.Rewards, maxAmount),
		within("costs", a.Costs, maxAmount),
		within("budgets", a.Budgets, maxAmount),
	)
}

// bits returns whether each byte has any of some bits.
func bits(bytes []byte, which byte) []bool {
	set := make([]bool, len(bytes))
	for i, b := range bytes {
		set[i] = b&which != 0
	}
	return set
}

func within[T float32 | float64](name string, values []T, most float64) error {
	for _, x := range values {
		if !(math.Abs(float64(x)) <= most) {
			return fmt.Errorf("sent %v in %q, and every number must be finite and within ±%.2g", x, name, most)
		}
	}
	return nil
}

// frame undoes readFrame, in some memory that it may use again.
func (a *reply) frame(memory []byte) []byte {
	frame := memory[:0]
	frame = append(frame, newFrame(answerFrame)...)
	for _, amounts := range []codec.Vector[float64]{a.Rewards, a.Costs, a.Budgets} {
		frame = append(frame, amounts.Bytes()...)
	}
	for _, observation := range a.Observations {
		frame = append(frame, codec.Floats(observation).Bytes()...)
	}
	for i := range a.Rewards {
		frame = append(frame, bitIf(a.Terminated[i], terminatedBit)|bitIf(a.Truncated[i], truncatedBit)|bitIf(a.Instant[i], instantBit))
	}
	for _, allowed := range a.Allowed {
		frame = append(frame, codec.Vector[bool](allowed).Bytes()...)
	}
	return subprocess.Seal(frame)
}

func bitIf(holds bool, bit byte) byte {
	if holds {
		return bit
	}
	return 0
}
