package network_test

import (
	"fmt"
	"log"
	"reflect"
	"strings"
	"testing"

	"github.com/troupe/troupe/data/network"
)

const triangle = `{
	"nodes": [{"id": "a", "cpu": 8}, {"id": "b", "label": "Bern", "cpu": 4}, {"id": "c", "cpu": 2, "offline": true}],
	"links": [{"source": "b", "target": "a", "mbps": 100}, {"source": "a", "target": "c", "mbps": 40, "loss": 0.1}]
}`

func Example() {
	graph, err := network.Parse("triangle.json", []byte(triangle))
	if err != nil {
		log.Fatal(err)
	}
	for _, link := range graph.Links {
		fmt.Println(graph.Nodes[link.Source].ID, graph.Nodes[link.Target].ID, link.Live)
	}
	fmt.Println(graph.LinkValues(network.Mbps))
	fmt.Println(graph.NodeValues("cpu"))
	fmt.Println(graph.Find("Bern"))
	fmt.Println(graph.LinkValues("loss"))
	// Output:
	// a b true
	// a c false
	// [100 40] <nil>
	// [8 4 2] <nil>
	// 1 <nil>
	// [] triangle.json: the link between "a" and "b" has no loss
}

func TestAFileGivesOneNetworkInAnyFormat(t *testing.T) {
	read := func(name string) *network.Network {
		graph, err := network.Read("../../internal/data/network/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return graph
	}
	gml := read("islands.gml")
	if graphML := read("islands.graphml"); len(gml.Links) == 0 || !reflect.DeepEqual(gml.Links, graphML.Links) || !reflect.DeepEqual(gml.Nodes, graphML.Nodes) {
		t.Errorf("GML gives %+v, and GraphML %+v", gml, graphML)
	}
}

func TestACapacityInNoCertainUnitIsNamed(t *testing.T) {
	graph, err := network.Parse("x.json", []byte(strings.ReplaceAll(triangle, "mbps", "bandwidth")))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := graph.LinkValues(network.Mbps); err == nil || !strings.Contains(err.Error(), "bandwidth") {
		t.Error(err)
	}
}

func ExampleNetwork_Demands() {
	const text = `{
		"graph": {"demands": {"b": {"a": 2.5}}},
		"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]
	}`
	graph, err := network.Parse("pair.json", []byte(text))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(graph.Demands())
	// Output: [{1 0 2.5}] <nil>
}

func TestAStatusThatCannotBeReadIsRefused(t *testing.T) {
	_, err := network.Parse("x.json", []byte(strings.Replace(triangle, `"loss": 0.1`, `"status": "kaputt"`, 1)))
	if err == nil || !strings.Contains(err.Error(), `"status" of "kaputt"`) {
		t.Error(err)
	}
}

func TestADemandWithAnUnknownEndIsNamedOnce(t *testing.T) {
	graph, err := network.Parse("x.json", []byte(strings.Replace(triangle, "{", `{"graph": {"demands": {"a": {"Zurich": 1}}},`, 1)))
	if err != nil {
		t.Fatal(err)
	}
	const want = `x.json: the demand from "a" to "Zurich": "Zurich" is not a node of the network`
	if _, err := graph.Demands(); err == nil || err.Error() != want {
		t.Error(err)
	}
}
