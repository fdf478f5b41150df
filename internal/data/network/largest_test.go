package network

import (
	"bytes"
	"slices"
	"testing"
)

func TestTheLargestComponentIsKept(t *testing.T) {
	n := mustParse(t, `{"nodes": [{"id": "x"}, {"id": "a"}, {"id": "y", "label": "Why"}, {"id": "b"}, {"id": "c"}],
		"edges": [{"source": "x", "target": "y"}, {"source": "a", "target": "c", "mbps": 5}, {"source": "b", "target": "c"}]}`)
	Scope{LargestComponent: true}.Apply(n)
	var saved bytes.Buffer
	if err := n.WriteJSON(&saved); err != nil {
		t.Fatal(err)
	}
	n = mustParse(t, saved.String())
	first := n.Links[0]
	if len(n.Nodes) != 3 || len(n.Links) != 2 || n.Nodes[first.Source].ID != "a" || n.Nodes[first.Target].ID != "c" || first.Attrs[Mbps] != 5 ||
		!slices.Equal(n.LeftOut, []string{"Why", "x", "y"}) {
		t.Errorf("got %s", &saved)
	}
}

func TestCarriersGiveCapacities(t *testing.T) {
	for attribute, want := range map[string]float64{
		`"label": "GE"`: 1000, `"label": "10 GigE"`: 10_000, `"label": "2 x OC-48"`: 4976.64, `"label": "STM-16"`: 2488.32, `"label": "40G"`: 40_000,
		`"LinkLabel": "Gigabit Ethernet"`: 1000, `"LinkLabel": "DS-3"`: 44.736, `"LinkLabel": "E1"`: 2.048, `"label": "e1"`: 0,
		`"LinkLabel": "Red", "LinkType": "OC-192"`: 9953.28, `"type": "100GBASE-LR4"`: 100_000, `"type": "1000BASE-T"`: 1000, `"type": "5G"`: 0,
		`"capacity": "OC-48"`: 2488.32, `"bandwidth": "10GE"`: 10_000, `"label": "GE", "mbps": 7`: 7, `"label": "Geneva"`: 0, `"LinkType": "Ethernet"`: 0,
	} {
		n := mustParse(t, `{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b", `+attribute+`}]}`)
		if got := n.Links[0].Attrs[Mbps]; got != want || n.Misnamed(Mbps) != nil {
			t.Errorf("%s gives %v Mbit/s and %v, want %v", attribute, got, n.Misnamed(Mbps), want)
		}
	}
}

func TestAListOfLinks(t *testing.T) {
	const list = "Node_num: 3\tEdge_num: 3\nLink_index\tSource\tDestination\tOSPF\tCapacity(kbps)\n0\t0\t1\t1\t2000\n1\t1\t0\t1\t2000\n"
	n := mustParse(t, list+"2\t2\t1\t5\t500\n")
	if len(n.Nodes) != 3 || len(n.Links) != 2 || n.Links[0].Attrs[Mbps] != 2 || n.Links[1].Attrs[Mbps] != 0.5 {
		t.Errorf("got %+v", n)
	}
	if _, err := Parse("f", []byte(list)); err == nil {
		t.Error("a list that is cut off is read")
	}
}
