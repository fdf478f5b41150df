package calls

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

type line struct {
	Slope  int
	hidden int
}

// counted returns a function, and how many calls it has done.
func counted() (*Function[line, int, int], *atomic.Int64) {
	done := new(atomic.Int64)
	return &Function[line, int, int]{Name: "line", Do: func(_ context.Context, l *line, x int) (int, error) {
		done.Add(1)
		return l.Slope*x + l.hidden + 6/x, nil
	}}, done
}

func TestCallsInThisProcessSeeOnlyWhatAnActorWould(t *testing.T) {
	f, _ := counted()
	got, err := f.With(&line{Slope: 10, hidden: 1000}).Map(t.Context(), []int{1, 2, 3})
	if err != nil || !slices.Equal(got, []int{16, 23, 32}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := f.With(&line{}).Call(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("a panic gave %v", err)
	}
}

func TestAJournalCutOrDamagedAnywhereLosesOnlyWhatFollows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls")
	search := func(slope int) (done int64) {
		t.Helper()
		journal, err := OpenJournal(path)
		if err != nil {
			t.Fatal(err)
		}
		defer journal.Close()
		f, count := counted()
		for x := 1; x <= 3; x++ {
			got, err := f.With(&line{Slope: slope}).Call(On(t.Context(), nil, journal), x)
			if err != nil || got != slope*x+6/x {
				t.Fatalf("got %v, %v", got, err)
			}
		}
		return count.Load()
	}
	search(10)
	whole, _ := os.ReadFile(path)
	recordBytes := (len(whole) - len(journalHeader)) / 3
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 0x80
		for _, file := range [][]byte{whole[:at], flipped} {
			if err := os.WriteFile(path, file, 0o666); err != nil {
				t.Fatal(err)
			}
			lost := 3 - max(at-len(journalHeader), 0)/recordBytes
			if first, second := search(10), search(10); first != int64(lost) || second != 0 {
				t.Fatalf("with a fault at byte %d, %d calls were done and then %d, not %d and 0", at, first, second, lost)
			}
		}
	}
	if done := search(11); done != 3 {
		t.Errorf("other data took %d of its results from the journal", 3-done)
	}
}

func TestAResultThatWasCutShortIsNotKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls")
	journal, _ := OpenJournal(path)
	ctx, cancel := context.WithCancel(On(t.Context(), nil, journal))
	f := Function[line, int, int]{Do: func(context.Context, *line, int) (int, error) {
		cancel()
		return 0, nil
	}}
	_, err := f.With(&line{}).Call(ctx, 1)
	if _, missing := os.Stat(path); !errors.Is(err, context.Canceled) || missing == nil {
		t.Errorf("got %v, and of the journal %v", err, missing)
	}
}

func TestARaceFindsTheBestWithFewHeats(t *testing.T) {
	const candidates, samples, best = 20, 64, 7
	for _, most := range []int{0, 8} {
		var wins, heats int
		for seed := range uint64(100) {
			standings, err := Race{Candidates: candidates, Samples: samples, First: 4, Most: most}.Run(func(lap []Heat) (costs []float64, _ error) {
				for _, h := range lap {
					shared := random.New(seed, "shared", h.Sample)
					own := random.New(seed, "own", h.Sample, h.Candidate)
					cost := math.Abs(float64(h.Candidate-best)) + shared.Uniform(0, 1000) + own.Uniform(0, 3)
					if h.Candidate == 0 {
						cost = math.NaN()
					}
					costs = append(costs, cost)
				}
				heats += len(lap)
				return costs, nil
			})
			if err != nil || len(standings) != candidates || standings[candidates-1].Candidate != 0 {
				t.Fatalf("got %v, %v", standings, err)
			}
			if standings[0].Candidate == best {
				wins++
			}
		}
		if wins < 97 || heats > 100*candidates*samples/8 {
			t.Errorf("with Most %d, the best won %d races of 100, in %d heats", most, wins, heats)
		}
	}
}
