package netfill

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestAScatteredNetworkSurvivesTheLossOfAnyLink(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := Scatter(rapid.IntRange(3, 30).Draw(t, "nodes"), rapid.Uint64().Draw(t, "seed"))
		links := n.Links
		for i, lost := range links {
			n.Links = slices.Delete(slices.Clone(links), i, i+1)
			if len(n.Components()) != 1 {
				t.Fatalf("the link from %d to %d is a bridge", lost.Source, lost.Target)
			}
		}
	})
}
