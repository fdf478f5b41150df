package online

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A call asks for some of ten circuits.
type call struct {
	Named
	Times
	Circuits float64 `json:"circuits"`
}

type connected struct {
	OK bool `json:"ok"`
}

func (c connected) Accepted() bool { return c.OK }

const circuits = 10

var trunk = &Rules[call, connected]{
	Task:    "trunk",
	NewBook: func() *book.Book { return book.New([]float64{circuits}, book.DepartureFirst) },
	NewDecider: func() Decider[call, connected] {
		return func(b *book.Book, c *call) (connected, error) {
			return connected{OK: book.Fits(b.Free()[0], c.Circuits)}, nil
		}
	},
	Claims:  func(c *call, _ *connected) ([]book.Claim, error) { return []book.Claim{{Amount: c.Circuits}}, nil },
	Refusal: func(*call, error) connected { return connected{} },
}

func newCall(id any, size, arrivalS, lifetimeS float64) *call {
	return &call{
		Named:    Named{ID: network.Name{Text: fmt.Sprint(id)}},
		Times:    TimesOf(book.Stay{ArrivalS: arrivalS, LifetimeS: lifetimeS}),
		Circuits: size,
	}
}

func unrecorded(*Booking[call, connected]) error { return nil }

// The reference is a list that forgets nothing, summed afresh for each call.
func TestAWildClockNeitherWedgesABookNorOverbooksIt(t *testing.T) {
	rng := random.New(1, "calls")
	s := newStream(trunk)
	accepted := map[int]*call{}
	for i := range 3000 {
		c := newCall(i, float64(1+rng.IntN(3)), float64(i+rng.IntN(8)), float64(rng.IntN(20)))
		if i%500 == 0 {
			c = newCall(i, 1, 1e15, 60)
		}
		var held float64
		for _, other := range accepted {
			if other.Stay().UntilS() > *c.ArrivalS {
				held += other.Circuits
			}
		}
		got, err := s.answer(c, unrecorded)
		if err != nil || got.OK != (held+c.Circuits <= circuits) {
			t.Fatalf("call %d for %v, with %v held, got %v, %v", i, c.Circuits, held, got, err)
		}
		if got.OK {
			accepted[i] = c
		}
		if early := i - rng.IntN(100); early%500 != 0 && rng.IntN(4) == 0 {
			s.release(fmt.Sprint(early))
			delete(accepted, early)
		}
	}
	if len(s.bookings) > 3*lateBy || len(s.byID) != len(s.bookings) || len(accepted) < 5*lateBy {
		t.Errorf("of %d calls it remembers %d, and %d ids", len(accepted), len(s.bookings), len(s.byID))
	}
	_, err := s.answer(newCall("stale", 1, 5, 1), unrecorded)
	if err == nil || !strings.Contains(err.Error(), `"arrival_s" must be at least`) {
		t.Errorf("a call from before what it remembers got %v", err)
	}
}

func TestWhatCannotBeRecordedIsNotHeld(t *testing.T) {
	s := newStream(trunk)
	diskFull := errors.New("the disk is full")
	_, err := s.answer(newCall("a", circuits, 0, 9), func(*Booking[call, connected]) error { return diskFull })
	got, _ := s.answer(newCall("b", circuits, 1, 9), unrecorded)
	if !errors.Is(err, diskFull) || !got.OK {
		t.Errorf("the first got %v, and the second %v", err, got)
	}
}

func TestAJournalThatIsCutOffAnywhereHasAllThatWasAnswered(t *testing.T) {
	j, err := openBookFile[call, connected](t.TempDir(), "../a book")
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	s := newStream(trunk)
	var before *Listing[call, connected]
	for i := range 3 {
		before = s.list()
		_, err := s.answer(newCall(i, 0.1, float64(i), 60), func(b *Booking[call, connected]) error {
			return j.append(s, event[call, connected]{Hold: b})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	whole, err := os.ReadFile(j.Name())
	if err != nil {
		t.Fatal(err)
	}
	lastLine := strings.LastIndex(string(whole[:len(whole)-1]), "\n") + 1
	for length := lastLine; length <= len(whole); length++ {
		want := before
		if length >= len(whole)-1 {
			want = s.list()
		}
		again := newStream(trunk)
		errWrite := os.WriteFile(j.Name(), whole[:length], 0o666)
		_, errRead := j.read(again)
		if err := errors.Join(errWrite, errRead, again.verify()); err != nil || !reflect.DeepEqual(again.list(), want) {
			t.Fatalf("cut to %d bytes, it has %d calls, %v", length, len(again.bookings), err)
		}
	}

	errWrite := os.WriteFile(j.Name(), []byte(strings.Replace(string(whole), "circuits", "cir", 1)), 0o666)
	if _, err := j.read(newStream(trunk)); errWrite != nil || err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a damaged line gave %v, %v", errWrite, err)
	}
}
