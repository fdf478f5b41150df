package network

import (
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// layout writes one format, without any of the reader's code. A node takes its
// id, longitude and latitude; a link its source, target and capacity.
type layout struct {
	format                           Format
	start, node, middle, link, close string
	separator                        string
	escape                           func(string) string
}

var layouts = []layout{
	{
		NodeLink, `{"nodes":[`, `{"id":%s,"lon":%v,"lat":%v}`, `],"links":[`,
		`{"source":%s,"target":%s,"mbps":%v}`, `]}`, ",\n", strconv.Quote,
	},
	{
		NetJSON, `{"type":"NetworkGraph","nodes":[`, `{"id":%s,"properties":{"lng":%v,"lat":%v}}`, `],"links":[`,
		`{"source":%s,"target":%s,"properties":{"mbps":%v}}`, `]}`, ",\n", strconv.Quote,
	},
	{
		Meshviewer, `{"nodes":[`, `{"node_id":%s,"hostname":"","is_online":"?","location":{"longitude":%v,"latitude":%v}}`, `],"links":[`,
		`{"source":%s,"target":%s,"mbps":%v}`, `]}`, ",\n", strconv.Quote,
	},
	{
		GML, "# a comment\ngraph [\n", `node [ id "%s" Longitude %v Latitude %v ]`, "\n",
		`edge [ source "%s" target "%s" mbps %v ]`, "]", "\n", html.EscapeString,
	},
	{
		GraphML, `<graphml><key id="a" attr.name="lon"/><key id="b" attr.name="lat"/><key id="c" attr.name="mbps"/><graph>`,
		`<node id="%s"><data key="a">%v</data><data key="b">%v</data></node>`, "\n",
		`<edge source="%s" target="%s"><data key="c">%v</data></edge>`, "</graph></graphml>", "\n", html.EscapeString,
	},
	{
		SNDlibXML, "<network><networkStructure><nodes>", `<node id="%s"><coordinates><x>%v</x><y>%v</y></coordinates></node>`, "</nodes><links>",
		`<link><source>%s</source><target>%s</target><preInstalledModule><capacity>%v</capacity></preInstalledModule></link>`,
		"</links></networkStructure></network>", "\n", html.EscapeString,
	},
	{
		SNDlibNative, "?SNDlib native format\nNODES (\n", "%s ( %v %v )", "\n)\nLINKS (\n",
		"L ( %s %s ) %v 0 0 0 ( )", "\n)", "\n", func(id string) string { return id },
	},
}

func (l layout) write(n *Network) string {
	var nodes, links []string
	for _, node := range n.Nodes {
		nodes = append(nodes, fmt.Sprintf(l.node, l.escape(node.ID), node.Location.Longitude, node.Location.Latitude))
	}
	for _, link := range n.Links {
		links = append(links, fmt.Sprintf(l.link, l.escape(n.Nodes[link.Source].ID), l.escape(n.Nodes[link.Target].ID), link.Attrs[Mbps]))
	}
	return l.start + strings.Join(nodes, l.separator) + l.middle + strings.Join(links, l.separator) + l.close
}

func drawNetwork(t *rapid.T) *Network {
	n := &Network{}
	for _, id := range rapid.SliceOfNDistinct(rapid.StringMatching(`[a-cNé東0-9][a-cNé東0-9"'&<>#;,.\\]{0,5}`), 2, 12, rapid.ID).Draw(t, "ids") {
		place := Location{rapid.Float64Range(2, 90).Draw(t, "latitude"), rapid.Float64Range(-180, 180).Draw(t, "longitude")}
		n.Nodes = append(n.Nodes, Node{ID: id, Location: &place, Attrs: Attrs{}})
	}
	for a := range n.Nodes {
		for b := a + 1; b < len(n.Nodes); b++ {
			if b == 1 || rapid.Bool().Draw(t, "linked") {
				n.Links = append(n.Links, Link{Source: a, Target: b, Attrs: Attrs{Mbps: rapid.Float64Range(0.001, 1e9).Draw(t, "mbps")}})
			}
		}
	}
	return n
}

func difference(want, got *Network) string {
	return cmp.Diff(want.Nodes, got.Nodes) + cmp.Diff(want.Links, got.Links)
}

func TestWriteAndReread(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		want := drawNetwork(t)
		// The order of links, self-loops and a link's other direction must change nothing.
		noisy := &Network{Nodes: want.Nodes, Links: rapid.Permutation(want.Links).Draw(t, "order")}
		for _, l := range want.Links {
			noisy.Links = append(noisy.Links, Link{Source: l.Target, Target: l.Source, Dead: l.Dead, Attrs: l.Attrs}, Link{Source: l.Source, Target: l.Source, Attrs: l.Attrs})
		}
		for _, l := range layouts {
			source := noisy
			if l.format == GML { // undirected by default, so the other direction would be a parallel link
				source = want
			}
			got, err := Parse("f", []byte(strings.ReplaceAll(l.write(source), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "newline"))))
			if err != nil {
				t.Fatalf("%s: %v", l.format, err)
			}
			if diff := difference(want, got); diff != "" || got.Format != l.format {
				t.Fatalf("%s read as %s: %s", l.format, got.Format, diff)
			}
		}
	})
}

func checkWriteJSON(t interface{ Fatal(...any) }, want *Network) {
	var file bytes.Buffer
	if err := want.WriteJSON(&file); err != nil {
		t.Fatal(err)
	}
	got, err := Parse("f", file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if diff := difference(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func TestWriteJSON(t *testing.T) {
	attrs := rapid.MapOf(rapid.SampledFrom([]string{"cpu", "x", "delay_ms", "snr_db", "other name"}), rapid.Float64Min(0))
	randomtest.Check(t, func(t *rapid.T) {
		n := drawNetwork(t)
		for i := range n.Nodes {
			node := &n.Nodes[i]
			node.Label = strings.TrimSpace(rapid.String().Draw(t, "label"))
			node.Junction = rapid.Bool().Draw(t, "junction")
			node.Attrs = attrs.Draw(t, "attrs")
			node.Offline = rapid.Bool().Draw(t, "offline")
			if node.Junction {
				node.Location = nil
			}
		}
		for i := range n.Links {
			n.Links[i].Type = rapid.SampledFrom([]string{"", "wifi"}).Draw(t, "type")
			n.Links[i].Attrs = attrs.Draw(t, "attrs")
			n.Links[i].Dead = rapid.Bool().Draw(t, "dead")
		}
		checkWriteJSON(t, n)
	})
}

// Any text gives a one-line error, or a network that keeps the model's promises and can be saved.
func FuzzParse(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(strings.ToValidUTF8(text, "?"))
		Detect("f", data)
		n, err := Parse("f", data)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("a control character in %q", err)
			}
			return
		}
		n.Components() // panics on a self-loop
		checkWriteJSON(t, n)
	})
}

// BenchmarkParse reads rings with chords, of three links a node.
func BenchmarkParse(b *testing.B) {
	for _, size := range []int{1_000, 10_000, maxNodes} {
		n := &Network{}
		for i := range size {
			n.Nodes = append(n.Nodes, Node{ID: "n" + strconv.Itoa(i), Location: &Location{48.125, float64(i%1800) / 10}})
			for _, step := range []int{1, 7, 331} {
				n.Links = append(n.Links, Link{Source: i, Target: (i + step) % size, Attrs: Attrs{Mbps: 1000}})
			}
		}
		for _, l := range layouts {
			b.Run(fmt.Sprintf("%s/%d", l.format, size), func(b *testing.B) {
				data := []byte(l.write(n))
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					if _, err := Parse("f", data); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
