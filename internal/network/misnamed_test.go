package network_test

import (
	"testing"

	"github.com/troupe/troupe/internal/network"
)

func TestAFigureUnderAnotherNameIsNotMadeUp(t *testing.T) {
	for attrs, refused := range map[string]bool{`"bandwidth": 10`: true, `"Latency": 5`: true, `"bandwidth": 10, "mbps": 10`: false, `"snr": 20`: false} {
		n, err := network.Parse("n.json", []byte(`{"nodes": [{"id": "a", "capacity": 1}, {"id": "b"}], "edges": [{"source": "a", "target": "b", `+attrs+"}]}"))
		if err != nil {
			t.Fatal(err)
		}
		if err := n.Misnamed(network.Mbps, "delay_ms"); (err != nil) != refused {
			t.Errorf("%s gave %v", attrs, err)
		}
	}
}
