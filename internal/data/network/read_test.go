package network

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

func mustParse(t testing.TB, text string) *Network {
	t.Helper()
	n, err := Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func mustRead(t testing.TB, path string) *Network {
	t.Helper()
	data, err := textfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	n, err := Parse(textfile.Name(path), data)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// describe spells out a network on one line.
func describe(n *Network) string {
	var parts []string
	for _, node := range n.Nodes {
		text := node.ID
		if node.Label != "" {
			text += "=" + node.Label
		}
		if node.Location != nil {
			text += fmt.Sprintf("@%v", *node.Location)
		}
		if node.Junction {
			text += "*"
		}
		parts = append(parts, text+describeAttrs(node.Attrs))
	}
	for _, link := range n.Links {
		text := n.Nodes[link.Source].ID + "-" + link.Type + "-" + n.Nodes[link.Target].ID
		parts = append(parts, text+describeAttrs(link.Attrs))
	}
	return strings.Join(parts, " ")
}

func describeAttrs(attrs Attrs) string {
	if len(attrs) == 0 {
		return ""
	}
	return strings.TrimPrefix(fmt.Sprint(attrs), "map")
}

func TestEveryFormatGivesTheSameNetwork(t *testing.T) {
	const want = "Aros@{56.15 10.2} Brae@{60.39 -1.35} Cöln@{50.94 6.96} Dale Aros--Brae[mbps:2500] Brae--Cöln[mbps:622.08]"
	for file, format := range map[string]Format{
		"islands.json": NodeLink, "islands.gml": GML, "islands.graphml": GraphML,
		"islands-sndlib.txt": SNDlibNative, "islands-sndlib.xml": SNDlibXML,
	} {
		n := mustRead(t, filepath.Join("testdata", file))
		if got := describe(n); got != want || n.Format != format {
			t.Errorf("%s read as %s:\n got %s\nwant %s", file, n.Format, got, want)
		}
		if diff := cmp.Diff([][]int{{0, 1, 2}, {3}}, n.Components()); diff != "" {
			t.Errorf("%s: components: %s", file, diff)
		}
	}
}

func TestMeshSnapshots(t *testing.T) {
	for _, c := range []struct {
		file   string
		format Format
		want   string
		notes  []string
	}{
		{
			"mesh-netjson.json", NetJSON,
			"192.0.2.1=mill@{45.5 9.25} 192.0.2.2=tower 192.0.2.3 192.0.2.1-wireless-192.0.2.2[cost:2 quality:0.5]",
			[]string{
				`nodes and links with an unusable number, which was left out: 1 (first: "192.0.2.2")`,
				`links to a node that is not listed, dropped: 1 (first: "192.0.2.3" to "192.0.2.99")`,
				`links listed in both directions, merged with the smaller capacity: 1 (first: "192.0.2.2" to "192.0.2.1")`,
				`nodes without coordinates: 2 (first: "192.0.2.2")`,
			},
		},
		{
			"mesh-meshviewer.json", Meshviewer,
			"02aa00000001=mill@{45.5 9.25}[clients:3 is_gateway:0 is_online:1] 02aa00000002=tower[is_gateway:1 is_online:1] " +
				"02aa00000003[is_online:0] 02aa00000001-wifi-02aa00000002[quality:0.375 source_tq:0.75 target_tq:0.5]",
			[]string{
				`coordinates that are (0, 0) or out of range, dropped: 1 (first: "02aa00000002")`,
				`repeated nodes, dropped: 1 (first: "02aa00000002")`,
				`links to a node that is not listed, dropped: 1 (first: "02aa00000003" to "02aa000000ff")`,
				`parallel links, merged with their capacities added: 1 (first: "02aa00000001" to "02aa00000002")`,
				`links listed in both directions, merged with the smaller capacity: 1 (first: "02aa00000002" to "02aa00000001")`,
				`nodes without coordinates: 2 (first: "02aa00000002")`,
				`offline nodes, which neither host nor forward: 1 (first: "02aa00000003")`,
			},
		},
	} {
		n := mustRead(t, filepath.Join("testdata", c.file))
		if got := describe(n); got != c.want || n.Format != c.format {
			t.Errorf("%s read as %s:\n got %s\nwant %s", c.file, n.Format, got, c.want)
		}
		if diff := cmp.Diff(c.notes, n.Notes); diff != "" {
			t.Errorf("%s: notes: %s", c.file, diff)
		}
	}
}

func TestMeanings(t *testing.T) {
	const ab = `"nodes":[{"id":"a"},{"id":"b"}],`
	const bothWays = `"edges":[{"source":"a","target":"b","mbps":30,"delay_ms":2},{"source":"b","target":"a","mbps":20,"delay_ms":1}]}`
	for _, c := range []struct{ name, text, want string }{
		{"parallel links add up", `{"directed":false,"multigraph":true,` + ab + bothWays, "a b a--b[delay_ms:1 mbps:50]"},
		{"directions share a capacity", `{"directed":true,` + ab + bothWays, "a b a--b[delay_ms:2 mbps:20]"},
		{"a simple graph has no parallel links", `{"directed":false,"multigraph":false,` + ab + bothWays, "a b a--b[delay_ms:2 mbps:20]"},
		{"directed GML", `graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 mbps 5 ] edge [ source 2 target 1 mbps 5 ] ]`, "1 2 1--2[mbps:5]"},
		{"numbers and strings are the same ids", `{"nodes":[{"id":1},{"id":"2"}],"links":[{"source":"1","target":2.0}]}`, "1 2 1--2"},
		{"long ids keep their digits", `{"nodes":[{"id":9007199254740993},{"id":9007199254740992}],"links":null}`, "9007199254740993 9007199254740992"},
		{"tuples as ids", `{"nodes":[{"id":[0, 0]},{"id":[0, 1]}],"links":[{"source":[0,0],"target":[0,1]}]}`, "[0,0] [0,1] [0,0]--[0,1]"},
		{"ends as positions", `{"nodes":[{"name":"a"},{"name":"b"}],"links":[{"source":1,"target":0}]}`, "a=a b=b a--b"},
		{"other spellings", `{"Nodes":[{"ID":"a","CPU":"8","Idle Watts":9}],"Edges":[]}`, "a[cpu:8 idle_watts:9]"},
		{"unknown values", `{"nodes":[{"id":"NaN","cpu":NaN,"memory":null,"speed":"","far":-Infinity}],"edges":[]}`, "NaN"},
		{"positions beyond the globe", `{"nodes":[{"id":"a","pos":[5,6]},{"id":"b","pos":[5,600]}],"edges":[]}`, "a[x:5 y:6] b[x:5 y:600]"},
		{"positions in the unit square", `graph [ node [ id 0 pos 0.25 pos 0.5 ] ]`, "0[x:0.25 y:0.5]"},
		{"pixels", `<network><networkStructure><nodes coordinatesType="pixel"><node id="a"><coordinates><x>5</x><y>6</y></coordinates></node></nodes>` +
			`<links><link><source>a</source><target>a</target></link></links></networkStructure></network>`, "a[x:5 y:6]"},
		{"a collection of one", `{"type":"NetworkCollection","collection":[{"type":"NetworkGraph",` + ab + `"links":[]}]}`, "a b"},
		{"junctions and repeated labels", `graph [ node [ id 0 label "x" hyperedge 1 ] node [ id 1 label "x" ] ]`, "0=x* 1=x"},
		{"NetworkX GML numbered from 1", `graph [ node [ id 0 label "1" ] node [ id 1 label "2" ] edge [ source 0 target 1 ] ]`, "1 2 1--2"},
		{"igraph GML", "Creator \"igraph\"\nVersion 1\ngraph\n[\n node\n [\n id 0\n name \"a\"\n peakwatts 7\n ]\n]", "0=a[peak_watts:7]"},
		{"yEd groups and labels", `<graphml xmlns:y="y"><key id="g" for="node" yfiles.type="nodegraphics"/><graph edgedefault="directed">` +
			`<node id="g"><graph><node id="g::a"><data key="g"><y:ShapeNode><y:NodeLabel>Aros<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node></graph></node>` +
			`<node id="b"/><edge source="g::a" target="b"><data key="e"><y:Arc><y:EdgeLabel>10GE</y:EdgeLabel></y:Arc></data></edge></graph></graphml>`,
			"g::a=Aros g* b g::a--b[mbps:10000]"},
		{"declared Latin-1", "<?xml version='1.0' encoding='ISO-8859-1'?><graphml><graph><node id='Cöln'/></graph></graphml>", "Cöln"},
		{"a stale declaration", "<?xml version='1.0' encoding='UTF-16'?><graphml><graph><node id='Cöln'/></graph></graphml>", "Cöln"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := describe(mustParse(t, c.text)); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestLabelSpeed(t *testing.T) {
	for label, want := range map[string]float64{
		"2.5 gbit/s": 2500, "64kbps": 0.064, "2 x 10 gbps": 20000, "100gbe": 100000, "oc-192c": 9953.28, "stm-1": 155.52,
		"<10 gbps": 0, "34-155 mbit/s": 0, "1,5 gbps": 0, "dark blue": 0, "": 0,
	} {
		if got := labelSpeed(label); got != want {
			t.Errorf("%q is %v Mbit/s, want %v", label, got, want)
		}
	}
}

func TestIndex(t *testing.T) {
	n := mustParse(t, `{"nodes":[{"id":"a","label":"b"},{"id":"b","label":"twice"},{"id":"c","label":"twice"},{"id":"d","label":"once"}],"edges":[]}`)
	if diff := cmp.Diff(map[string]int{"a": 0, "b": 1, "c": 2, "d": 3, "once": 3}, n.Index()); diff != "" {
		t.Error(diff)
	}
}

func TestErrors(t *testing.T) {
	const sndlib = "?SNDlib native format\nNODES ( a b )\n"
	for text, want := range map[string]string{
		"time,value\n1,2":                       "f: this is not a network",
		"Node_num: 2\tEdge_num: 1":              `f: a list of links needs "Node_num:"`,
		`{"nodes":[],"edges":[]}`:               "f: the file lists no nodes",
		`{"nodes":[{"id":1}],"adjacency":[[]]}`: `f: the file has no list of "edges" or "links"`,

		"{\"nodes\":[\n {\"id\":1},\n]}":                                             "f line 2, column 10: this is not valid JSON",
		`{"nodes":[{"id":1}`:                                                         "f line 1, column 19: the file ends before",
		"// sites\n{\"nodes\":[]}":                                                   "f line 1, column 1: this is not valid JSON",
		`{"nodes":{"a":{}}}`:                                                         "f line 1, column 10: expected a list in [ ]",
		`{"nodes":[{"id":1}],"edges":[]} {}`:                                         "f line 1, column 33: there is more text",
		`{"nodes":[{"cpu":1}],"edges":[]}`:                                           `f line 1, column 11: this node has no "id"`,
		`{"nodes":[{"id":1},{"id":"1"}],"edges":[]}`:                                 `f line 1, column 26: an earlier node also has the id "1"`,
		`{"nodes":[{"id":1,"cpu":"1,5"}],"edges":[]}`:                                `f line 1, column 25: cpu: "1,5" is not a number`,
		`{"nodes":[{"id":1,"cpu":[1]}],"edges":[]}`:                                  `f line 1, column 25: cpu: "[…]" is not a number`,
		`{"nodes":[{"id":1,"cpu":-1}],"edges":[]}`:                                   `f line 1, column 25: cpu: "-1" is negative`,
		`{"nodes":[{"id":1,"cpu":1,"CPU":2}],"edges":[]}`:                            `f line 1, column 33: cpu: "2" is a second value`,
		`{"nodes":[{"id":1}],"edges":[{"from":1,"to":1}]}`:                           `f line 1, column 30: this link needs both`,
		`{"nodes":[{"id":"Aros"}],"edges":[{"source":"Aros","target":"Ar\u001bs"}]}`: `f line 1, column 61: a link ends at "Ar\x1bs", which is no node's id; did you mean "Aros"?`,
		`{"edges":[{"source":1,"target":1}],"links":[{}]}`:                           "f line 1, column 45: this is a second list of links",

		"graph [\n node [ id 1 label \"a ]\n]":      "f line 2, column 20: this quotation mark is never closed",
		"graph [\n node [ id cpu 4 ]\n]":            `f line 2, column 16: expected an attribute's name, found "4"`,
		"graph [\n node [ id 1 ]\n":                 "f line 2, column 15: the file ends before",
		"graph [ node [ id 1 ] ] ]":                 `f line 1, column 25: expected an attribute's name, found "]"`,
		"graph [ node [ id 1 ] ]\ngraph [ ]":        "f line 2, column 1: a second network starts here",
		"<graphml>\n<graph><node id='a'></graph>":   `f line 2, column 28: this is not valid XML: "element <node> closed by </graph>"`,
		"<graphml>\n<graph><node id='a'/>":          "f line 2, column 22: the file ends before",
		"<graphml><graph><hyperedge/>":              "f line 1, column 17: a hyperedge is not a link",
		"<?xml version='1.0'?>\n<gexf/>":            `f line 2, column 1: this XML holds "gexf"`,
		sndlib + "LINKS ( )":                        "f: this SNDlib file has no links",
		sndlib + "LINKS ( L ( a b ) 1 0 0 ( ) )":    `f line 3, column 25: expected the set-up cost, found "("`,
		sndlib + "LINKS ( L ( a b ) 1,5 0 0 0 ( ))": `f line 3, column 19: "1,5" is not a number`,
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	repeat := func(format string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	mustParse(t, "graph [ "+repeat("node [ id %d ] ", maxNodes)+"]")
	deep := fmt.Sprintf("limit of %d levels", maxDepth)
	// None of these is ever closed: reaching its end would give another error.
	for _, c := range []struct{ text, want string }{
		{"graph [ " + repeat("node [ id %d ] ", maxNodes+2), "limit of 100000 nodes"},
		{"graph [ " + strings.Repeat("edge [ source 0 target 1 ] ", maxLinks+2), "limit of 500000 links"},
		{"graph [ node [ " + repeat("a%d 1 ", maxFields+2), "limit of 1000 attributes"},
		{"<graphml>" + repeat("<key id='%d'/>", maxFields+1), "limit of 1000 attributes"},
		{"<graphml>" + repeat("<key id='%d'><default>1</default></key>", 900) + "<graph>" + repeat("<node id='%d'/>", 5000), "limit of 4000000 numeric"},
		{"graph [ " + strings.Repeat("a [ ", 1000), deep},
		{"?SNDlib\nDEMANDS " + strings.Repeat("( ", 1000), deep},
		{`{"graph":` + strings.Repeat("[", 1000), deep},
		{`{"nodes":[` + strings.Repeat(`{"properties":`, 1000), deep},
		{"<graphml>" + strings.Repeat("<graph><node id='a'>", 1000), deep},
		{"<network>" + strings.Repeat("<a>", 1000), deep},
	} {
		if _, err := Parse("f", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %s", c.text, err, c.want)
		}
	}
}

func samples(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("testdata/*.*")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	if len(files) == 0 {
		t.Fatal("testdata is empty")
	}
	return files
}

func TestDetect(t *testing.T) {
	for _, data := range samples(t) {
		if !Detect("data.csv", data) || !Detect("data.csv", data[:len(data)/2]) {
			t.Errorf("not taken for a network: %.60s", data)
		}
	}
	for _, text := range []string{
		"time,nodes,links\n1,2,3", "graph [ms],time\n1,2", "<DATE>,<VALUE>\n1,2", "Nodes (count);time\n1;2", "1 2 3\n4 5 6",
		`{"status":"success","data":{"result":[{"metric":{"nodes":"a"}}]}}`,
	} {
		if Detect("data.json", []byte(text)) {
			t.Errorf("taken for a network: %s", text)
		}
	}
}

// A file that lost its tail must never pass for a smaller network.
func TestCutOffFiles(t *testing.T) {
	for _, data := range samples(t) {
		whole := describe(mustParse(t, string(data)))
		for end := range bytes.TrimSpace(data) {
			if n, err := Parse("f", data[:end]); err == nil && describe(n) != whole {
				t.Errorf("%q was read as %s", data[:end], describe(n))
			}
		}
	}
}
