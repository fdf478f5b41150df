// Package random draws numbers that are the same on every machine, from a
// generator whose whole state is one word, so that a snapshot can hold it.
package random

import (
	"hash/fnv"
	"math"
	"math/bits"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Source is a wyrand generator. Any value is a valid state.
type Source uint64

// New returns the stream of a seed that has the given purpose and indices.
// Streams that differ in any of them are independent.
func New(seed uint64, purpose string, indices ...int) Source {
	label := fnv.New64a()
	label.Write([]byte(purpose))
	s := Source(mix(mix(seed) ^ label.Sum64()))
	for _, i := range indices {
		s = Source(mix(s.Uint64() ^ uint64(i)))
	}
	return s
}

// mix is the finaliser of SplitMix64.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uint64 draws 64 random bits.
func (s *Source) Uint64() uint64 {
	*s += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*s), uint64(*s)^0xe7037ed1a0b428db)
	return high ^ low
}

// IntN draws from [0, n).
func (s *Source) IntN(n int) int {
	high, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(high)
}

// Float64 draws from (0, 1).
func (s *Source) Float64() float64 { return float64(float64(int64(s.Uint64()>>11|1)) * 0x1p-53) }

// Uniform draws from (low, high).
func (s *Source) Uniform(low, high float64) float64 { return detmath.Lerp(low, high, s.Float64()) }

// Exponential draws with mean 1.
func (s *Source) Exponential() float64 { return -detmath.Log(s.Float64()) }

// Normal draws with mean 0 and variance 1.
func (s *Source) Normal() float64 {
	return float64(math.Sqrt(2*s.Exponential()) * detmath.Sin(2*math.Pi*s.Float64()))
}

// Shuffle puts items in a uniformly random order.
func Shuffle[T any](s *Source, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
