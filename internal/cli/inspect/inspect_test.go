package inspect

import (
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"
)

// run inspects text, saved under a name that says nothing of its format.
func run(t *testing.T, text string, flags ...string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("data", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var command Command
	if _, err := kong.Must(&command).Parse(append(flags, "data")); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := command.Run(&out)
	return out.String(), err
}

const (
	aSeries  = "time,in,out\n2024-01-01T00:00:00Z,1,10\n2024-01-01T00:05:00Z,2,20\n2024-01-01T00:10:00Z,6,60\n"
	aNetwork = `graph [
		node [ id 0 cpu 4 Latitude 50 Longitude 7 ] node [ id 1 cpu 8 ] node [ id 2 ]
		edge [ source 0 target 1 mbps 10 ] edge [ source 0 target 1 mbps 2.5 ]
	]`
)

func TestOutput(t *testing.T) {
	for _, c := range []struct {
		name, text string
		flags      []string
		want       string
	}{
		{"network", aNetwork, nil, `File        data
Read as     a network (GML)
Nodes       3, of which 1 with longitude and latitude
Links       1
Components  2

Node attribute  Nodes  Min  Max
cpu             2      4    8

Link attribute  Links  Min   Max
mbps            1      12.5  12.5

Note: parallel links, merged with their capacities added: 1 (first: "0" to "1")
Note: nodes without coordinates: 2 (first: "1")
Note: nodes that the largest component cannot reach: 1 (such as "2")
`},
		{
			"network as JSON", `{"nodes":[{"id":1},{"id":2}],"links":[{"source":1,"target":2,"mbps":5}]}`, []string{"--json"},
			`{"kind":"network","format":"node-link JSON","nodes":2,"links":1,"components":1,"largest_component":2,"nodes_with_coordinates":0,` +
				`"node_attributes":{},"link_attributes":{"mbps":{"count":1,"min":5,"max":5}},"notes":[],"demands":0,"demand_mbps":0}` + "\n",
		},
		{"series", aSeries, nil, `File     data
Read as  a series
Rows     3
Steps    3 of 5m0s
First    2024-01-01T00:00:00Z
Last     2024-01-01T00:10:00Z

Column  Mean  Min  Max  Empty steps
in      3     1    6    0
out     30    10   60   0
`},
		{
			"series as JSON", aSeries, []string{"--json", "--columns", "both=in+out"},
			`{"kind":"series","rows":3,"step_s":300,"step":"5m0s","steps":3,"first":"2024-01-01T00:00:00Z","last":"2024-01-01T00:10:00Z",` +
				`"columns":[{"name":"both","mean":33,"count":3,"min":11,"max":66}],"notes":[]}` + "\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := run(t, c.text, c.flags...)
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
				t.Errorf("error %v\n%s", err, diff)
			}
		})
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	for _, text := range []string{
		strings.Replace(aSeries, "out", "o\x1b[2J\u202eut", 1),
		`{"nodes":[{"id":"a"},{"id":"\u001b[2J","o\u001b[2J\u202eut":1}],"links":[]}`,
	} {
		got, err := run(t, text)
		if err != nil || strings.ContainsAny(got, "\x1b\u202e") || !strings.Contains(got, `\u202eut`) {
			t.Errorf("error %v, output %q", err, got)
		}
	}
}

func TestADamagedNetworkIsNotTriedAsASeries(t *testing.T) {
	got, err := run(t, `{"nodes":[{"id":1}`)
	if want := "data line 1, column 19: the file ends before"; got != "" || err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %q and %v, want %s", got, err, want)
	}
}

func TestWesternEncodings(t *testing.T) {
	for _, text := range []string{
		"t_s;K\xf6ln\r\n0;1\xa0200,5\r\n1;3\r\n",
		`<?xml version="1.0" encoding="ISO-8859-1"?><network><networkStructure><nodes><node id="a"/><node id="b"/><node id="K` + "\xf6" + `ln"/></nodes>` +
			`<links><link id="L"><source>a</source><target>b</target></link></links></networkStructure></network>`,
	} {
		if got, err := run(t, text); err != nil || !strings.Contains(got, "Köln") {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}
