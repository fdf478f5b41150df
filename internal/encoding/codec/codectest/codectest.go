// Package codectest lets a fuzzer see a runaway allocation as a failure.
package codectest

import (
	"runtime/metrics"
	"testing"
)

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Bounded returns a function that fails the test if more has been allocated
// since than an input of this length can account for.
func Bounded(t testing.TB, input []byte) func() {
	before := allocated()
	return func() {
		if got := allocated() - before; got > uint64(8<<20+1000*len(input)) {
			t.Errorf("%d bytes of input cost %d of memory", len(input), got)
		}
	}
}
