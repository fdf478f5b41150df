package placement

import (
	"slices"
	"testing"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
)

func TestAStreamInHeatsIsAnsweredAsAnUnbrokenOne(t *testing.T) {
	s := &scenario{Nodes: 12, Shortest: 2, Longest: 5, seed: 3}
	if err := s.assemble(placement.Scale{}); err != nil {
		t.Fatal(err)
	}
	learned := &trained{worth: placement.StartWeights()}
	learned.saved = saved{Models: 1, Hidden: 4, Decoding: seq2seq.Decoding{Temperature: 1}, Usual: s.model.Usual(s.mix)}
	learned.policy = learned.untrained()
	a, err := s.arena(learned)
	if err != nil {
		t.Fatal(err)
	}
	entries := s.draw(2*onlineInHeat+50, random.New(1, "requests"))
	s.arrive(entries, 1.5, random.New(1, "arrivals"))
	entries[onlineInHeat].Given.MaxDelayMS = new(0.0)
	priced := learned.pricedMethods(1, true)[0]
	players, err := a.playOnline(t.Context(), entries, []method{priced})
	if err != nil {
		t.Fatal(err)
	}
	var refused int
	for i, want := range s.placeOnline(t.Context(), entries, priced.place) {
		got := players[0].outcomes[i]
		if !slices.Equal(got.hosts, want.hosts) || (got.err == nil) != (want.err == nil) {
			t.Fatalf("request %d got %v in heats, and %v without", i, got.hosts, want.hosts)
		}
		if want.err != nil {
			refused++
		}
	}
	if refused < 50 {
		t.Errorf("only %d were refused, so the book hardly mattered", refused)
	}

	g := &ground{model: s.model}
	one := heat{Requests: pose(entries[:1])}
	for _, hosts := range [][]int{{99}, {0}} {
		if g.check(one, heatResult{Hosts: [][]int{hosts}, Proven: []bool{false}}) == nil {
			t.Errorf("%v was taken for the hosts of a longer chain", hosts)
		}
	}
}
