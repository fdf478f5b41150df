package parallel

import (
	"slices"
	"testing"
)

func TestNestedLoopsRunEachIterationOnce(t *testing.T) {
	for n := range 30 {
		counts := make([]int, n*n)
		For(n, func(i int) { For(n, func(j int) { counts[i*n+j]++ }) })
		if !slices.Equal(counts, slices.Repeat([]int{1}, n*n)) {
			t.Fatalf("%d×%d: %v", n, n, counts)
		}
	}
}

func TestMapKeepsOrder(t *testing.T) {
	if got := Map([]int{1, 2, 3}, func(x int) int { return x * x }); !slices.Equal(got, []int{1, 4, 9}) {
		t.Error(got)
	}
}
