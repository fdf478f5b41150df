package suspect

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestALiveSeriesJudgesAsReviewDoes(t *testing.T) {
	rng := random.Source(1)
	revisions := 0
	for range 60 {
		values := spoilt(200, &rng)
		history := Review(values)
		keep := []int{40, len(values)}[rng.IntN(2)]
		live := new(Live)
		for row, x := range values {
			if rng.IntN(40) == 0 {
				saved := codec.Marshal(live)
				live = new(Live)
				if err := codec.Unmarshal(saved, live); err != nil {
					t.Fatal(err)
				}
			}
			live.Add(x, keep)
			open := min(live.Forgotten(), 1) * FinalRows
			want := Without(values[:row+1], history.At(row))[live.Forgotten():]
			if got := live.Believed(); len(got) != min(row+1, keep) || fmt.Sprint(got[open:]) != fmt.Sprint(want[open:]) {
				t.Fatalf("at row %d it believes %v, want %v", row, got, want)
			}
			if live.Revised() < len(want)-1 {
				revisions++
			}
		}
	}
	if revisions == 0 {
		t.Error("no verdict was ever revised")
	}
}
