package placement

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/troupe/troupe/internal/numeric/random"
)

func TestOnlineConservesCapacityAndAcceptsFewerUnderLoad(t *testing.T) {
	rng := random.New(1, "online")
	m := tight(&rng, 20)
	requests := m.Invent(Scale{CPU: 3.3, Mbps: 33.3}, 2, 6, rng)
	before := math.MaxInt
	for _, load := range []float64{0.2, 0.6, 1.2, 3} {
		book := m.NewBook()
		stays := m.Stays(requests, load, rng)
		held := map[int][]int{}
		for i, stay := range stays {
			if hosts, err := book.Admit(book.Case(&requests[i], stay), stay, NearestFit); err == nil {
				held[i] = hosts
			}
			want := m.Whole()
			free := book.freeAt(stay.ArrivalS)
			for j := range i + 1 {
				if held[j] != nil && stays[j].ArrivalS+stays[j].LifetimeS > stay.ArrivalS && m.reserve(want, &requests[j], held[j]) != (Excess{}) {
					t.Fatalf("request %d broke a capacity", i)
				}
			}
			if !floats.EqualApprox(free.CPU, want.CPU, 1e-12) || !floats.EqualApprox(free.Mbps, want.Mbps, 1e-12) {
				t.Fatalf("after request %d, %v is free, and should be %v", i, free, want)
			}
		}
		if free := book.freeAt(math.Inf(1)); !slices.Equal(free.CPU, m.Whole().CPU) || !slices.Equal(free.Mbps, m.Whole().Mbps) {
			t.Errorf("once all have left, %v is free", free)
		}
		if len(held) >= before {
			t.Errorf("it accepted %d at a load of %v, and %d at a lower one", len(held), load, before)
		}
		before = len(held)
	}
}

// One host and chains of one VNF are Erlang's loss system.
func TestOnlineMatchesErlangB(t *testing.T) {
	const servers, load = 5, 0.8
	m := NewModel(Network{Nodes: []Node{{ID: "a", CPU: servers, Speed: 1}}})
	requests := slices.Repeat([]Request{{VNFs: []VNF{{CPU: 1}}}}, 50_000)
	book := m.NewBook()
	lost := 0.0
	want := 1.0
	for i, stay := range m.Stays(requests, load, 1) {
		if _, err := book.Admit(book.Case(&requests[i], stay), stay, FirstFit); err != nil {
			lost += 1 / float64(len(requests))
		}
	}
	for n := 1.0; n <= servers; n++ {
		want = load * servers * want / (n + load*servers*want)
	}
	if !(math.Abs(lost-want) <= 0.01) {
		t.Errorf("it lost %.4f, and Erlang-B gives %.4f", lost, want)
	}
}

func TestALargeBookConservesCapacity(t *testing.T) {
	m := line()
	r := Request{0, 1, 0.01, []VNF{{0.001, 1, 0.03}}}
	book := m.NewBook()
	for i := range 5000 {
		stay := Stay{float64(i), 1000}
		if _, err := book.Admit(book.Case(&r, stay), stay, FirstFit); err != nil {
			t.Fatal(err)
		}
		held := float64(min(i+1, 1000))
		free := book.freeAt(stay.ArrivalS)
		if !(math.Abs(free.CPU[0]-(2-held*0.001)) <= 1e-11) || !(math.Abs(free.Mbps[0]-(100-held*0.03)) <= 1e-10) {
			t.Fatalf("after request %d, %v is free", i, free)
		}
	}
	if free := book.freeAt(math.Inf(1)); free.CPU[0] != 2 || free.Mbps[0] != 100 {
		t.Errorf("once all have left, %v is free", free)
	}
}
