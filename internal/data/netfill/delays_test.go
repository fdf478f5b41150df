package netfill

import (
	"math"
	"testing"

	"github.com/troupe/troupe/internal/data/network"
)

func TestDelaysAreFilledIn(t *testing.T) {
	n, err := network.Parse("test", []byte(`{"nodes": [
		{"id": "London", "latitude": 51.5074, "longitude": -0.1278}, {"id": "Paris", "latitude": 48.8566, "longitude": 2.3522}, {"id": "nowhere"}],
		"edges": [{"source": "London", "target": "Paris"}, {"source": "London", "target": "nowhere", "delay_ms": 9}, {"source": "Paris", "target": "nowhere"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	measured, guessed := FillDelays(n)
	for i, want := range []float64{343.6 * 0.005, 9, 9} {
		if got := n.Links[i].Attrs[network.DelayMS]; !(math.Abs(got-want) <= 0.002) || measured != 1 || guessed != 1 {
			t.Errorf("link %d has %v ms, want %v; %d measured and %d guessed", i, got, want, measured, guessed)
		}
	}
}

func TestDelaysOnAPlaneGoByLength(t *testing.T) {
	n := new(network.Network)
	for i, x := range []float64{0, 40, 50, 70} {
		n.Nodes = append(n.Nodes, network.Node{Attrs: network.Attrs{"x": x, "y": 0}})
		if i > 0 {
			n.Links = append(n.Links, network.Link{Source: i - 1, Target: i, Attrs: network.Attrs{}})
		}
	}
	FillDelays(n)
	for i, want := range []float64{2 * typicalMS, typicalMS / 2, typicalMS} {
		if got := n.Links[i].Attrs[network.DelayMS]; got != want {
			t.Errorf("link %d has %v ms, want %v", i, got, want)
		}
	}
}
