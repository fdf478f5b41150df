package bigru

import (
	"hash/fnv"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// An ending is a series' last values, by which its training rows are known again.
type ending codec.Vector[float64]

const endingRows = 12

func endingOf(values []float64) ending { return values[max(len(values)-endingRows, 0):] }

// telling reports whether the values are enough, and vary enough, to tell the series from others.
func (e ending) telling() bool {
	return len(e) == endingRows && len(slices.Compact(slices.Sorted(slices.Values(e)))) >= endingRows/2
}

func (e ending) hash() uint64 {
	h := fnv.New64a()
	h.Write(codec.Vector[float64](e).Bytes())
	return h.Sum64()
}

// ends returns the Ends of every member.
func (f *Forecaster) ends() map[uint64]bool {
	f.endsOnce.Do(func() {
		f.allEnds = map[uint64]bool{}
		for _, m := range f.Members {
			for _, hash := range m.Ends {
				f.allEnds[hash] = true
			}
		}
	})
	return f.allEnds
}

// TrainedThrough returns how many of a series' rows the forecaster was trained on,
// under whatever name: 0 unless its training ended somewhere in them.
func (f *Forecaster) TrainedThrough(values []float64) int {
	for rows := endingRows; rows <= len(values); rows++ {
		if f.ends()[endingOf(values[:rows]).hash()] {
			return rows
		}
	}
	return 0
}
