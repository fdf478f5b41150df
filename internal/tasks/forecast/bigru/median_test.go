package bigru

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestMedianIsTheMiddleOfTheSortedValues(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-1e300, 1e300), rapid.SampledFrom([]float64{-1, 0, 2})), 1, 100).Draw(t, "values")
		sorted := slices.Sorted(slices.Values(values))
		if got, want := median(values), (sorted[len(sorted)/2]+sorted[(len(sorted)-1)/2])/2; got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
