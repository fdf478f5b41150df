package suspect

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

const wrapped = 1<<32 - 1

var nan = math.NaN()

func generate(rows int, value func(row int, rng *random.Source) float64) []float64 {
	rng := random.New(1, "test")
	values := make([]float64, rows)
	for row := range values {
		values[row] = value(row, &rng)
	}
	return values
}

func daily(row int) float64 { return math.Sin(2 * math.Pi * float64(row) / 48) }

func steadyLoad(row int, rng *random.Source) float64 { return 6 + daily(row) + 0.3*rng.Normal() }

// ordinary are kinds of series that have nothing suspect in them.
var ordinary = map[string]func(row int, rng *random.Source) float64{
	"steady":      steadyLoad,
	"deep nights": func(row int, rng *random.Source) float64 { return 500 * math.Exp(2*daily(row)+0.1*rng.Normal()) },
	"signed":      func(row int, rng *random.Source) float64 { return daily(row) + 0.3*rng.Normal() },
	"constant":    func(int, *random.Source) float64 { return 7 },
	"zero":        func(int, *random.Source) float64 { return 0 },
	"mostly zero": func(_ int, rng *random.Source) float64 { return float64(rng.IntN(20) / 19 * (1 + rng.IntN(5))) },
	"solar":       func(row int, _ *random.Source) float64 { return 400 * max(daily(row+24), 0) },
}

func TestAGlitchIsFoundAnywhere(t *testing.T) {
	const rows = 600
	for name, kind := range ordinary {
		clean := generate(rows, kind)
		if h := Review(clean); len(h.Eras) != 1 || len(h.OnArrival) != 0 {
			t.Errorf("%s: %+v", name, h)
		}
		for _, at := range []int{0, 1, 5, 23, 300, 324, rows - 6, rows - 3} {
			glitches := []float64{wrapped, -wrapped, 1 << 64, -9999}
			if name == "steady" || name == "deep nights" || name == "constant" {
				glitches = append(glitches, 50*clean[at], 1000*clean[at], -1)
			}
			if name == "steady" || name == "constant" {
				glitches = append(glitches, 0)
			}
			for _, glitch := range glitches {
				values := slices.Clone(clean)
				var want []int
				for row := at; row < at+3; row++ {
					values[row] = glitch
					want = append(want, row)
					if got := Rows(values); !slices.Equal(got, want) {
						t.Errorf("%s with %g at %v: got %v", name, glitch, want, got)
					}
				}
			}
		}
	}
}

func TestTheLastRowIsJudgedEvenInAShortSeries(t *testing.T) {
	for _, values := range [][]float64{{41, wrapped}, {41, -wrapped}, {41, 43, nan, 42, 2100}, {0, 0, 0, wrapped}} {
		if got := Rows(values); !slices.Equal(got, []int{len(values) - 1}) {
			t.Errorf("%v: got %v", values, got)
		}
	}
}

func TestACounterThatKeepsWrappingIsNeverBelieved(t *testing.T) {
	values := generate(4000, steadyLoad)
	var want []int
	for row := 50; row < len(values); row += 100 {
		values[row] = wrapped
		want = append(want, row)
	}
	if got := Rows(values); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestACodeThatKeepsComingIsNoPrecedent(t *testing.T) {
	for _, code := range []float64{0, -1, -999} {
		values := generate(2000, func(row int, rng *random.Source) float64 { return 100 + 10*daily(row) + 3*rng.Normal() })
		var want []int
		for row := 199; row < len(values); row += 200 {
			values[row] = code
			want = append(want, row)
		}
		if got := Rows(values); !slices.Equal(got, want) {
			t.Errorf("%v: got %v", code, got)
		}
	}
	counts := generate(2000, func(_ int, rng *random.Source) float64 { return float64(rng.IntN(4) + rng.IntN(4)) })
	if got := Rows(counts); len(got) > 0 {
		t.Errorf("small counts lost their zeros at %v", got)
	}
}

func TestNonsenseThatLastsIsFollowedUntilItEnds(t *testing.T) {
	values := generate(400, steadyLoad)
	var want []int
	for row := 200; row < 220; row++ {
		values[row] = wrapped
		want = append(want, row)
	}
	if h := Review(values); len(h.At(219)) > 0 || !slices.Equal(h.At(220), want) || !slices.Equal(h.Rows(), want) {
		t.Errorf("%+v", h)
	}
}

func TestAShortPlateauWithoutPrecedentIsSuspectOnceItEnds(t *testing.T) {
	for name, c := range map[string]struct {
		starts  []int
		length  int
		value   float64
		suspect bool
	}{
		"four rows":              {starts: []int{200}, length: 4, value: 300, suspect: true},
		"a dozen":                {starts: []int{200}, length: 12, value: 300, suspect: true},
		"a code":                 {starts: []int{200}, length: 6, value: -9999, suspect: true},
		"at the start":           {starts: []int{0}, length: 5, value: 65535, suspect: true},
		"a full counter, thrice": {starts: []int{50, 120, 200}, length: 5, value: 65535, suspect: true},
		"a long burst":           {starts: []int{200}, length: 13, value: 300},
		"a modest burst":         {starts: []int{200}, length: 4, value: 70},
		"a burst with precedent": {starts: []int{100, 200}, length: 4, value: 300},
		"a new level":            {starts: []int{294}, length: 6, value: 65535},
	} {
		values := generate(300, steadyLoad)
		var want []int
		for _, start := range c.starts {
			for row := start; row < start+c.length; row++ {
				values[row] = c.value
				if c.suspect {
					want = append(want, row)
				}
			}
		}
		if got := Rows(values); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestWhatLastsOrComesBackIsBelievedFromItsFourthRow(t *testing.T) {
	for name, rows := range map[string][]int{"a burst": {100, 101, 102, 103}, "a nightly job": {48, 96, 144, 192}} {
		values := generate(300, steadyLoad)
		for _, row := range rows {
			values[row] = 100
		}

		got := Review(values)
		if !slices.Equal(got.OnArrival, rows[:3]) || len(got.At(rows[3])) > 0 || len(got.Rows()) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// afresh judges a series with no memory of earlier verdicts.
func afresh(values []float64) (rows []int) {
	var samples []sample
	var r record
	for row, x := range values {
		if !math.IsNaN(x) {
			samples = append(samples, sample{row: row, value: x})
			r.note(sample{value: x, level: median(samples[max(len(samples)-levelSamples, 0):])})
		}
	}
	giant := giantsAfresh(samples)
	for i, s := range samples {
		to := min(max(i+levelSamples/2+1, levelSamples), len(samples))
		s.level = median(samples[max(to-levelSamples, 0):to])
		if r.doubts(s) || giant[s.row] {
			rows = append(rows, s.row)
		}
	}
	return rows
}

func giantsAfresh(samples []sample) map[int]bool {
	var sizes greatest
	var latest float64
	for _, s := range samples {
		latest = math.Abs(s.value)
		sizes.add(latest)
	}
	giant := map[int]bool{}
	for _, step := range giantLadder {
		limit := step.times * max(sizes[step.samples], latest, 1)
		runs := 0
		for i, s := range samples {
			if math.Abs(s.value) > limit*precedentShare && (i == 0 || math.Abs(samples[i-1].value) <= limit*precedentShare) {
				runs++
			}
		}
		for _, s := range samples {
			if sizes[step.witnesses()] > 0 && runs <= step.runs && math.Abs(s.value) > limit {
				giant[s.row] = true
			}
		}
	}
	return giant
}

func TestAHistoryIsWhatEachPrefixWouldHaveGiven(t *testing.T) {
	names := []string{"steady", "signed", "zero", "mostly zero", "constant"}
	randomtest.Check(t, func(t *rapid.T) {
		values := generate(rapid.IntRange(1, 200).Draw(t, "rows"), ordinary[rapid.SampledFrom(names).Draw(t, "kind")])
		for _, row := range rapid.SliceOfN(rapid.IntRange(0, len(values)-1), 0, 15).Draw(t, "changed") {
			x := rapid.SampledFrom([]float64{nan, 0, -1, 40, 400, 1e4, wrapped, -wrapped}).Draw(t, "value")
			length := rapid.SampledFrom([]int{1, 1, 1, 5}).Draw(t, "length")
			copy(values[row:], slices.Repeat([]float64{x}, length))
		}
		h := Review(values)
		for row := range values {
			want := afresh(values[:row+1])
			if !slices.Equal(h.At(row), want) || slices.Contains(h.OnArrival, row) != slices.Contains(want, row) {
				t.Fatalf("at row %d: got %+v, want %v", row, h, want)
			}
		}
	})
}

func TestReplacedRepeatsTheRowBefore(t *testing.T) {
	values := []float64{9, 9, 1, 2, 9, 9, 3}
	if diff := cmp.Diff([]float64{1, 1, 1, 2, 2, 2, 3}, Replaced(values, []int{0, 1, 4, 5})); diff != "" || values[0] != 9 {
		t.Error(diff, values)
	}
}

func TestANoteNamesTheFirstRows(t *testing.T) {
	values := slices.Repeat([]float64{wrapped}, 12)
	got := Note("load", values, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, func(row int) string { return "row " + strconv.Itoa(row) })
	if !strings.HasPrefix(got, `Column "load" has 12 suspect values`) || !strings.HasSuffix(got, "4294967295 at row 9, and 2 more") {
		t.Error(got)
	}
}

func TestPulses(t *testing.T) {
	lively := generate(200, steadyLoad)
	run := func(x float64, rows int) []float64 { return slices.Repeat([]float64{x}, rows) }
	for name, c := range map[string]struct {
		values       []float64
		ended, stuck bool
	}{
		"a short gap":                {values: slices.Concat(lively, run(nan, 12))},
		"ended":                      {values: slices.Concat(lively, run(nan, 13)), ended: true},
		"ended after a gap":          {values: slices.Concat(lively, run(nan, 90), lively, run(nan, 20)), ended: true},
		"another weekend":            {values: slices.Concat(lively, run(nan, 48), lively, run(nan, 48), lively, run(nan, 72))},
		"not begun":                  {values: run(nan, 100)},
		"stuck":                      {values: slices.Concat(lively, run(6.5, 25)), stuck: true},
		"dead":                       {values: slices.Concat(generate(480, ordinary["solar"]), run(0, 100)), stuck: true},
		"another night":              {values: slices.Concat(generate(480, ordinary["solar"]), run(0, 30))},
		"a second weekend":           {values: slices.Concat(lively, run(0, 48), lively, run(0, 48))},
		"a long weekend":             {values: slices.Concat(lively, run(0, 48), lively, run(0, 72))},
		"dead since a weekend":       {values: slices.Concat(lively, run(0, 48), lively, run(0, 80)), stuck: true},
		"stuck after a weekend":      {values: slices.Concat(lively, run(0, 48), lively, run(6.5, 48)), stuck: true},
		"ending in a code":           {values: slices.Concat(lively, run(-999, 4)), stuck: true},
		"ending in a full counter":   {values: slices.Concat(lively, run(wrapped, 4)), stuck: true},
		"a burst that is capped":     {values: slices.Concat(lively, run(60, 10))},
		"a setting that often moved": {values: slices.Concat(run(4, 2000), lively[:40], run(8, 500))},
		"always constant":            {values: run(7, 500)},
		"a setting that moved":       {values: slices.Concat(run(4, 10), run(8, 500))},
		"alive again":                {values: slices.Concat(lively, run(0, 100), lively[:1])},
	} {
		if p := PulseOf(c.values); p.Ended() != c.ended || p.Stuck() != c.stuck {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func BenchmarkReview(b *testing.B) {
	values := generate(10_000, ordinary["deep nights"])
	for b.Loop() {
		Review(values)
	}
	b.ReportMetric(float64(b.N*len(values))/b.Elapsed().Seconds(), "rows/s")
}
