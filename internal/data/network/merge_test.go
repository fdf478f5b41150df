package network_test

import (
	"maps"
	"testing"

	"github.com/troupe/troupe/internal/data/network"
)

func TestALinkIsAsGoodAsItsWorseDirection(t *testing.T) {
	const (
		there = `{"source": "a", "target": "b", "snr_db": 30, "load": 1.5, "delay_ms": 1, "mbps": 10}`
		back  = `{"source": "b", "target": "a", "snr_db": 10, "load": 0.2, "delay_ms": 3, "mbps": 20, "packets_per_s": 5}`
	)
	for _, edges := range []string{there + "," + back, back + "," + there} {
		n, err := network.Parse("n.json", []byte(`{"directed": true, "nodes": [{"id": "a"}, {"id": "b"}], "edges": [`+edges+"]}"))
		if err != nil {
			t.Fatal(err)
		}
		if want := (network.Attrs{"snr_db": 10, "load": 1.5, "delay_ms": 3, "mbps": 10, "packets_per_s": 5}); !maps.Equal(n.Links[0].Attrs, want) {
			t.Errorf("the link has %v", n.Links[0].Attrs)
		}
	}
}
