package routing

import (
	"fmt"
	"math"
	"strings"
	"testing"

	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/store/config"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/data/network"
)

func readText(name string, text []byte) (*topology, error) {
	return readTopology(config.File{Path: name, Text: text}, madeup.Read)
}

func TestMissingAttributesAreFilledIn(t *testing.T) {
	const nodes = `{"nodes": [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": 15, "y": 20}, {"id": "c"}], "edges": [{"source": "a", `
	for edges, want := range map[string]routing.Link{
		`"target": "b"}`: {B: 1, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: 50},
		`"target": "c", "mbps": 12, "delay_ms": 2}`:                                           {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 1000, SNRdB: 90, TravelMS: 2},
		`"target": "c", "quality": 0.36787944117144233}`:                                      {B: 2, Load: math.E / 2, Queue: 32, PacketsPerS: 4000 / math.E, SNRdB: 20},
		`"target": "c", "type": "wifi"}`:                                                      {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: math.Inf(-1)},
		`"target": "c", "packets_per_s": 0, "snr_db": 9}`:                                     {B: 2, Load: 0.5, Queue: 32, SNRdB: 9, Dead: true},
		`"target": "c"}, {"source": "b", "target": "c", "load": 0, "queue": 7, "snr_db": 30}`: {B: 2, Queue: 7, PacketsPerS: 4000, SNRdB: math.Inf(-1)},
		`"target": "c"}, {"source": "b", "target": "c", "mbps": 12}`:                          {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 1000, SNRdB: 90},
		`"target": "c"}, {"source": "b", "target": "c", "mbps": 0}`:                           {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: 90},
		`"target": "c", "bandwidth": 20, "packets_per_s": 7}`:                                 {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 7, SNRdB: 90},
	} {
		text := nodes + edges + "]}"
		for range 2 { // as given, and as the run folder keeps it
			got, err := readText("net", []byte(text))
			if err != nil || fmt.Sprintf("%.6v", got.links.Links[0]) != fmt.Sprintf("%.6v", want) {
				t.Fatalf("%s: got %+v, %v", text, got.links, err)
			}
			var kept strings.Builder
			if err := got.WriteJSON(&kept); err != nil {
				t.Fatal(err)
			}
			text = kept.String()
		}
	}
}

func TestABackboneGetsDelaysFromItsMap(t *testing.T) {
	const text = `graph [ node [ id 0 Longitude 10 Latitude 0 ] node [ id 1 Longitude 100 Latitude 0 ] edge [ source 0 target 1 ] ]`
	got, err := readText("net.gml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if ms := got.links.Links[0].TravelMS; !(math.Abs(ms-50) <= 0.1) { // 10,000 km of fibre
		t.Errorf("a quarter of the equator takes %v ms", ms)
	}
}

func TestTooMuchWorkIsRefused(t *testing.T) {
	n := &network.Network{Nodes: make([]network.Node, 2000), Links: make([]network.Link, 5001)}
	if _, err := complete("net", n); err == nil || !strings.Contains(err.Error(), "multiplied") {
		t.Errorf("got %v", err)
	}
	if _, err := generate(maxGenerated, 1); err != nil {
		t.Error(err)
	}
}
