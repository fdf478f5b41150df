package bigru

import (
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

// spoil adds gaps, codes, wrapped counters, and bursts that are suspect until they have lasted.
func spoil(values []float64, rng *random.Source) {
	for range 8 {
		from := []int{0, rng.IntN(len(values))}[min(rng.IntN(8), 1)]
		run := values[from:min(from+[]int{1, 1, 2, 5, 9}[rng.IntN(5)], len(values))]
		kind := rng.IntN(4)
		for i, x := range run {
			run[i] = [...]float64{math.NaN(), -1, 4e9, 12 * x}[kind]
		}
	}
}

func TestAStreamForecastsAsABacktestDoes(t *testing.T) {
	const later = 4
	for seed := range uint64(4) {
		rng := random.Source(seed)
		c := hourly(1300)
		f := noisy(small("relative"), c)
		for _, column := range c.Columns {
			spoil(column.Values, &rng)
		}
		keep := f.Architecture.Recall(c)
		if keep > 1000 {
			t.Fatalf("it keeps %d rows, so that few are forgotten", keep)
		}
		next, _ := f.Backtest(c, 0, 1)
		further, _ := f.Backtest(c, 0, later)

		var series []*suspect.Live
		var histories []suspect.History
		for _, column := range c.Columns {
			series = append(series, new(suspect.Live))
			histories = append(histories, suspect.Review(column.Values))
		}
		overruled := make([]bool, len(series)) // the backtest has changed its mind about a row that is forgotten
		s := f.Stream(c, series, make([]*Trail, len(series)))
		for row := range c.Rows() - later {
			if rng.IntN(100) == 0 {
				saved := codec.Marshal(series, s.Trails())
				var trails []*Trail
				series = nil
				if err := codec.Unmarshal(saved, &series, &trails); err != nil {
					t.Fatal(err)
				}
				s = f.Stream(c, series, trails)
			}
			for j, column := range c.Columns {
				series[j].Add(column.Values[row], keep)
				if forgotten := series[j].Forgotten(); forgotten > 0 {
					old := func(rows []int) []int {
						count, _ := slices.BinarySearch(rows, forgotten+suspect.FinalRows)
						return rows[:count]
					}
					overruled[j] = overruled[j] || !slices.Equal(old(histories[j].At(row)), old(histories[j].At(row-1)))
				}
			}
			s.Advance()
			if rng.IntN(3) == 0 { // a caller need not ask at every row
				continue
			}
			got := [][]float64{s.Medians(1), s.Uppers(), s.Medians(later)}
			for j := range c.Columns {
				own := []float64{got[0][j], got[1][j], got[2][j]}
				want := []float64{next[j].Median[row+1], next[j].Upper[row+1], further[j].Median[row+later]}
				if !overruled[j] && slices.Compare(own, want) != 0 {
					t.Fatalf("seed %d, column %d, after row %d: %v, want %v", seed, j, row, own, want)
				}
			}
		}
		if !slices.Contains(overruled, false) {
			t.Errorf("seed %d: no column was compared to its end", seed)
		}
	}
}

func TestNearOnlyKeepsTheNextRowsMedian(t *testing.T) {
	s := small("relative")
	s.Near = 3
	c := hourly(200)
	f := noisy(s, c)
	whole, _ := f.Ahead(c, 1)
	near, _ := f.NearOnly().Ahead(c, 1)
	if f.NearOnly().Architecture.HasFar() || math.Abs(near[0].Median[0]-whole[0].Median[0]) > 1e-9 {
		t.Errorf("%v, want %v", near[0].Median, whole[0].Median)
	}
}
