package routing

import (
	"math"
	"math/bits"
)

// A heap has the least cost, and then the least delay, on top.
// container/heap would allocate for every push.
type heap []entry

func (e *entry) before(other *entry) bool {
	return e.cost < other.cost || e.cost == other.cost && e.delay < other.delay
}

func (f *heap) push(e entry) {
	*f = append(*f, e)
	h := *f
	i := len(*f) - 1
	for ; i > 0 && e.before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = e
}

func (f *heap) pop() entry {
	h := *f
	last := len(*f) - 1
	top := h[0]
	e := h[last]
	i := 0
	for child := 1; child < last; child = 2*i + 1 {
		if h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&e) {
			break
		}
		h[i] = h[child]
		i = child
	}
	h[i] = e
	*f = h[:last]
	return top
}

// A frontier gives out entries in a heap's order, if none comes in below the last
// that went out. Most are outdone before their turn, so they wait unsorted in bins
// of cost, and only those still of use when their bin comes up go through the heap.
type frontier struct {
	heap    heap
	bin     int // of those in the heap
	waiting []binned
	last    [bins]int32 // each bin's newest in waiting, if it has any
	filled  [bins / 64]uint64
}

type binned struct {
	entry
	before int32 // in the same bin, or none
}

// A cost's bin is its exponent and first five bits, from 2⁻⁵² to 2¹².
const bins = 64 << 5

func binOf(cost float64) int {
	return min(max(int(math.Float64bits(cost)>>(52-5))-(1023-52)<<5, 0), bins-1)
}

// reset empties it. Without bins it is a plain heap, which is quicker for few entries.
func (f *frontier) reset(binned bool) {
	f.heap = f.heap[:0]
	f.waiting = f.waiting[:0]
	f.bin = bins
	clear(f.filled[:])
	if binned {
		f.bin = 0
	}
}

func (f *frontier) push(e entry) {
	bin := binOf(e.cost)
	if bin <= f.bin {
		f.heap.push(e)
		return
	}
	before := int32(none)
	bit := uint64(1) << (bin % 64)
	if f.filled[bin/64]&bit != 0 {
		before = f.last[bin]
	}
	f.filled[bin/64] |= bit
	f.last[bin] = int32(len(f.waiting))
	f.waiting = append(f.waiting, binned{entry: e, before: before})
}

// advance moves the next bin's useful entries to the heap, and reports whether there was a bin.
func (f *frontier) advance(useful func(*entry) bool) bool {
	for word := f.bin / 64; word < len(f.filled); word++ {
		if f.filled[word] == 0 {
			continue
		}
		f.bin = 64*word + bits.TrailingZeros64(f.filled[word])
		f.filled[word] &= f.filled[word] - 1
		for i := f.last[f.bin]; i != none; i = f.waiting[i].before {
			if e := &f.waiting[i].entry; useful(e) {
				f.heap.push(*e)
			}
		}
		return true
	}
	return false
}
