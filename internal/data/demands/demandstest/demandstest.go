// Package demandstest writes made-up files in SNDlib's formats, for tests.
package demandstest

import (
	"fmt"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/data/demands"
)

// A File is a network, or without links a demand matrix.
type File struct {
	Time    time.Time
	Unit    string
	Nodes   []Node
	Links   [][2]string
	Module  float64 // the capacity that each link could have, in Mbit/s
	Demands []demands.Demand
}

// A Node has a place on Earth.
type Node struct {
	ID                  string
	Longitude, Latitude float64
}

// Name is what SNDlib would call a matrix, without its extension.
func (f File) Name() string { return "demandMatrix-made-up-" + f.stamp() }

func (f File) stamp() string {
	if f.Time.IsZero() {
		return "2024"
	}
	return f.Time.Format("20060102-1504")
}

// Native returns the file in SNDlib's native format.
func (f File) Native() string {
	var text strings.Builder
	fmt.Fprintf(&text, "?SNDlib native format; type: network; version: 1.0\n# META SECTION\n"+
		"META (\n  granularity = 15min\n  time = %s\n  unit = %s\n  origin = made up (for tests)\n)\n\nNODES (\n", f.stamp(), f.Unit)
	for _, node := range f.Nodes {
		fmt.Fprintf(&text, "  %s ( %g %g )\n", node.ID, node.Longitude, node.Latitude)
	}
	text.WriteString(")\n\n# <link_id> ( <source> <target> )\nLINKS (\n")
	for i, link := range f.Links {
		fmt.Fprintf(&text, "  L%d ( %s %s ) 0.00 0.00 0.00 0.00 ( %g 1.00 )\n", i, link[0], link[1], f.Module)
	}
	text.WriteString(")\n\nDEMANDS (\n")
	for i, d := range f.Demands {
		fmt.Fprintf(&text, "  D%d ( %s %s ) 1 %v UNLIMITED\n", i, d.Source, d.Target, d.Mbps)
	}
	return text.String() + ")\n\nADMISSIBLE_PATHS (\n)\n"
}

// XML returns the file in SNDlib's XML format.
func (f File) XML() string {
	var text strings.Builder
	fmt.Fprintf(&text, `<?xml version="1.0" encoding="ISO-8859-1"?>
<network xmlns="http://sndlib.zib.de/network" version="1.0">
 <meta><granularity>15min</granularity><time>%s</time><unit>%s</unit></meta>
 <networkStructure>
  <nodes coordinatesType="geographical">
`, f.stamp(), f.Unit)
	for _, node := range f.Nodes {
		fmt.Fprintf(&text, "   <node id=%q><coordinates><x>%g</x><y>%g</y></coordinates></node>\n", node.ID, node.Longitude, node.Latitude)
	}
	text.WriteString("  </nodes>\n  <links>\n")
	for i, link := range f.Links {
		fmt.Fprintf(&text, "   <link id=\"L%d\"><source>%s</source><target>%s</target><additionalModules><addModule>"+
			"<capacity>%g</capacity><cost>1</cost></addModule></additionalModules></link>\n", i, link[0], link[1], f.Module)
	}
	text.WriteString("  </links>\n </networkStructure>\n <demands>\n")
	for i, d := range f.Demands {
		fmt.Fprintf(&text, "  <demand id=\"D%d\">\n   <source>%s</source>\n   <target>%s</target>\n   <demandValue> %v </demandValue>\n  </demand>\n",
			i, d.Source, d.Target, d.Mbps)
	}
	return text.String() + " </demands>\n</network>\n"
}

// Ring is a network of five nodes, one of them an ocean away, whose links have modules of some Mbit/s.
func Ring(module float64) File {
	return File{
		Unit:   "MBITPERSEC",
		Module: module,
		Nodes: []Node{
			{ID: "a1.aa", Longitude: 2, Latitude: 49},
			{ID: "b1.bb", Longitude: 8, Latitude: 50},
			{ID: "c1.cc", Longitude: 16, Latitude: 48},
			{ID: "d1.dd", Longitude: 9, Latitude: 45},
			{ID: "far.ff", Longitude: -74, Latitude: 41},
		},
		Links: [][2]string{{"a1.aa", "b1.bb"}, {"b1.bb", "c1.cc"}, {"c1.cc", "d1.dd"}, {"d1.dd", "a1.aa"}, {"far.ff", "a1.aa"}, {"far.ff", "b1.bb"}},
	}
}
