package demands_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/demands/demandstest"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/random"
)

func matrix(step int, all ...demands.Demand) demandstest.File {
	return demandstest.File{Time: time.Date(2024, 5, 4, 15, 15*step, 0, 0, time.UTC), Unit: "MBITPERSEC", Demands: all}
}

func demand(source, target string, mbps float64) demands.Demand {
	return demands.Demand{Source: source, Target: target, Mbps: mbps}
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func archive(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipper)
	if err := w.AddFS(os.DirFS(folder(t, files))); err != nil {
		t.Fatal(err)
	}
	if w.Close() != nil || zipper.Close() != nil {
		t.Fatal("the archive cannot be closed")
	}
	return packed.String()
}

func TestASetBecomesOneSeries(t *testing.T) {
	inKbps := matrix(3, demand("b", "a", 500))
	inKbps.Unit = "KBITPERSEC"
	first := matrix(0, demand("b", "a", 2), demand("a", "b", 1.5), demand("a", "a", 9), demand("a", "c", 0))
	files := map[string]string{
		"set/z.txt":        first.Native(),
		"set/z.xml":        first.XML(),
		"set/deeper/y.xml": strings.ReplaceAll(matrix(1, demand("a", "b", 1), demand("a", "b", 2), demand("Köln", "a", 4)).XML(), "ö", "\xf6"),
		"set/x.txt":        strings.ReplaceAll(matrix(2).Native(), "\n", "\r\n"),
		"set/w.txt":        inKbps.Native(),
		"set/network.xml":  demandstest.Ring(40).XML(),
		"set/README":       "These are made up.",
		"set/blank.txt":    "",
		"set/._z.txt":      "\x00\x05",
	}
	const want = `time,Köln>a,a>b,b>a
2024-05-04T15:00:00Z,0,1.5,2
2024-05-04T15:15:00Z,4,3,0
2024-05-04T15:30:00Z,,,
2024-05-04T15:45:00Z,0,0,0.5
`
	files["set.tgz"] = archive(t, maps.Clone(files))
	dir := folder(t, files)
	for _, path := range []string{"set", "set/*", "s?t", "set.tgz"} {
		got, err := demands.Read(filepath.Join(dir, path))
		if err != nil || string(got.Text) != want || got.Matrices != 4 {
			t.Errorf("%s has %d matrices, with the error %v:\n%s", path, got.Matrices, err, got.Text)
		}
		for _, note := range []string{"no demand matrices: 3", "given twice, and count once: 1", "count as missing steps: 1"} {
			if !strings.Contains(strings.Join(got.Notes, " "), note) {
				t.Errorf("%s has no note of %q in %q", path, note, got.Notes)
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	good := matrix(0, demand("a", "b", 1.5))
	other := matrix(1, demand("a", "b", 2.5))
	native := other.Native()
	text := other.XML()
	for _, c := range []struct{ text, want string }{
		{text: strings.Split(native, "2.5")[0], want: "cut off"},
		{text: strings.Split(text, "</demands>")[0], want: "cut off"},
		{text: strings.Replace(native, "2.5", "2,5", 1), want: `line 18: the demand "2,5" is not a number`},
		{text: strings.Replace(text, "2.5", "NaN", 1), want: `line 14: the demand "NaN" is not a number`},
		{text: strings.Replace(text, "2.5", "-2", 1), want: "is negative"},
		{text: strings.Replace(native, " UNLIMITED", "", 1), want: "expected a demand"},
		{text: strings.Replace(text, "<source>a</source>", "", 1), want: "needs a source"},
		{text: strings.Replace(text, "MBITPERSEC", "PACKETS", 1), want: `unit "PACKETS"`},
		{text: strings.Replace(text, "20240504-1515", "noon", 1), want: `"noon", and must be like`},
		{text: strings.Replace(text, "-1515", "-1500", 1), want: "the same time and different demands"},
		{text: strings.Replace(text, "15min", "1day", 1), want: "different steps"},
		{text: "<html>", want: "is named like a demand matrix"},
	} {
		_, err := demands.Read(folder(t, map[string]string{"good.txt": good.Native(), other.Name() + ".txt": c.text}))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), other.Name()) {
			t.Errorf("got %v, want the file's name and %q", err, c.want)
		}
	}
	packed := archive(t, map[string]string{"good.txt": good.Native()})
	dir := folder(t, map[string]string{"README": "Nothing.", "cut.tgz": packed[:len(packed)/2]})
	for path, want := range map[string]string{".": "has no demand matrices", "*.xml": "no file matches", "cut.tgz": "damaged or cut off"} {
		if _, err := demands.Read(filepath.Join(dir, path)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}

// TestXMLIsReadAsTheLibraryReadsIt writes the same demands in the ways that XML allows.
func TestXMLIsReadAsTheLibraryReadsIt(t *testing.T) {
	rng := random.New(1, "spellings")
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for range 300 {
		prefix := pick("", "s:")
		element := func(name, content string) string {
			return pick("", "\r\n\t", "<!-- <demand> -->", "<?hint a?>") + "<" + prefix + name + pick("", " ", ` id="a/b"`) + ">" + content + "</" + prefix + name + pick("", " ") + ">"
		}
		var body string
		for range rng.IntN(4) {
			parts := []string{
				element("source", pick("a", " a\n", "R&amp;D", "<![CDATA[x<y]]>", "a<!-- -->b", "&#246;")),
				element("target", pick("b", "b1.bb")),
				element("demandValue", pick("1", " 2.5 ", "1e3", "0")),
				pick("", "<admissiblePaths/>", element("routingUnit", "1")),
			}
			random.Shuffle(&rng, parts)
			body += element("demand", strings.Join(parts, ""))
		}
		text := pick("", `<?xml version="1.0"?>`) + element("network", element("demands", body))
		var reference struct {
			Demands []struct {
				Source string  `xml:"source"`
				Target string  `xml:"target"`
				Value  float64 `xml:"demandValue"`
			} `xml:"demands>demand"`
		}
		if err := xml.Unmarshal([]byte(text), &reference); err != nil {
			t.Fatal(err)
		}
		var want []demands.Demand
		for _, d := range reference.Demands {
			want = append(want, demand(strings.TrimSpace(d.Source), d.Target, d.Value))
		}
		got, err := demands.Parse("f", []byte(text))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s\ngave %v and %v, want %v", text, got, err, want)
		}
		for cut := range len(text) { // which may not panic, nor give some of the demands
			if got, _ := demands.Parse("f", []byte(text[:cut])); got != nil {
				t.Fatalf("%s\ngave %v", text[:cut], got)
			}
		}
	}
}

func TestANetworksOwnDemands(t *testing.T) {
	ring := demandstest.Ring(40)
	ring.Demands = []demands.Demand{demand("a1.aa", "far.ff", 3), demand("b1.bb", "a1.aa", 0.25)}
	const nodeLink = `{"graph": {"demands": {"b1.bb": {"a1.aa": 0.25}, "a1.aa": {"far.ff": 3}}}, "nodes": [], "edges": []}`
	for _, text := range []string{ring.Native(), ring.XML(), nodeLink} {
		if got, err := demands.Parse("f", []byte(text)); err != nil || !slices.Equal(got, ring.Demands) {
			t.Errorf("%s\ngave %v and %v", text, got, err)
		}
	}
}

func TestAbilenesMatrices(t *testing.T) {
	// 375,000 hundred bytes in five minutes are 1 Mbit/s. Pair 14 is from the second node to the third.
	line := func(mbps float64, estimates int) string {
		figures := slices.Repeat([]string{"0" + strings.Repeat(" 7", estimates)}, 144)
		figures[0] = "5e3" + figures[0][1:]
		figures[14] = fmt.Sprintf("%.7e", 375_000*mbps) + figures[14][1:]
		return strings.Join(figures, " ") + " \n"
	}
	got, err := demands.Read(folder(t, map[string]string{"X10": line(4, 4), "X2": strings.ReplaceAll(line(1, 0), "\n", "\r") + line(2.5, 0)}))
	const want = "time,ATLAng>CHINng\n1970-01-01T00:00:00Z,1\n1970-01-01T00:05:00Z,2.5\n1970-01-01T00:10:00Z,4\n"
	if err != nil || string(got.Text) != want {
		t.Errorf("got %v and\n%s", err, got.Text)
	}

	numbered := &network.Network{}
	for i := range 12 {
		numbered.Nodes = append(numbered.Nodes, network.Node{ID: fmt.Sprint(i)})
	}
	if ends, err := demands.NewFinder(numbered).Column("ATLAng>CHINng"); err != nil || ends != [2]int{1, 2} {
		t.Errorf("twelve numbered nodes gave %v and %v", ends, err)
	}
	numbered.Nodes = numbered.Nodes[:11]
	if _, err := demands.NewFinder(numbered).Column("ATLAng>CHINng"); err == nil || !strings.Contains(err.Error(), "has 11 nodes") {
		t.Errorf("eleven nodes gave %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	formats := map[string]func(demandstest.File) string{"native": demandstest.File.Native, "xml": demandstest.File.XML}
	for name, write := range formats {
		files := map[string]string{}
		var size int
		for step := range 500 {
			m := matrix(step)
			for pair := range 22 * 22 {
				m.Demands = append(m.Demands, demand(fmt.Sprint("node", pair/22), fmt.Sprint("node", pair%22), float64(1+step*pair)/1000))
			}
			files[m.Name()] = write(m)
			size += len(files[m.Name()])
		}
		dir := folder(b, files)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if _, err := demands.Read(dir); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
