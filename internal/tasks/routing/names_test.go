package routing

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// line returns GML for three nodes in a line.
func line(ids [3]int, labels ...string) string {
	text := "graph [\n"
	for i, label := range labels {
		text += fmt.Sprintf("node [ id %d label %q ]\n", ids[i], label)
	}
	return text + fmt.Sprintf("edge [ source %d target %d ] edge [ source %[2]d target %d ] ]", ids[0], ids[1], ids[2])
}

var figures = regexp.MustCompile(`,"blocking":[^}]*`)

func TestAnswersNameNodesAsTheUserDoes(t *testing.T) {
	sh := withStored(t)
	counted := line([3]int{0, 1, 2}, "10", "20", "30")
	own := line([3]int{5, 6, 7}, "a", "b", "c")
	const located = `{"nodes": [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}, {"id": 2, "name": "c"}], "edges": [{"source": 0, "target": 1}, {"source": 1, "target": 2}]}`
	for _, c := range []struct{ network, ends, want string }{
		{counted, "", `"10","20","30"`},
		{counted, `"source": 10, "target": 30`, `"10","20","30"`},
		{counted, `"source": 0, "target": 2`, `"0","1","2"`},
		{own, "", `"5","6","7"`},
		{own, `"source": 5, "target": 7`, `"5","6","7"`},
		{own, `"source": 5, "target": "c"`, `"a","b","c"`},
		{located, "", `"0","1","2"`},
		{located, `"source": "a", "target": "c"`, `"a","b","c"`},
		{line([3]int{0, 1, 2}, "a", "b", "b"), "", `"0","1","2"`},
		{line([3]int{0, 1, 2}, "a", "b", "b"), `"source": "a", "target": 2`, `"a","1","2"`},
		{line([3]int{5, 6, 7}, "a", "7", "c"), `"source": "a", "target": "c"`, `"a","6","c"`},
	} {
		sh.Write("net", c.network)
		command := "policy route run --network net"
		names := strings.Split(c.want, ",")
		if c.ends != "" {
			sh.Write("flows", `{"packets_per_s": 1, `+c.ends+"}")
			command += " --flows flows"
		}
		entry := regexp.MustCompile(fmt.Sprintf(`"node":%s.*{"source":%s,"target":%s,"next":%[3]s}`, names[1], names[0], names[2]))
		if got := sh.Start(command).Output() + sh.Start(command+" --tables").Output(); !strings.Contains(got, `"path":[`+c.want+"]") || !entry.MatchString(got) {
			t.Errorf("%s\n%s: got %s", c.network, c.ends, got)
		}
	}
}

func TestARunKeepsItsNamesAndSettings(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("net.gml", line([3]int{0, 1, 2}, "10", "20", "30"))
	const flow = `{"id":"f","source":"10","target":"30","packets_per_s":5}` + "\n"
	sh.Write("flows", flow)
	sh.Start("learner routing --network net.gml --flows flows --simulations 200 --packets 10000 --trials 0 --margin 0.05 --out run").Output()
	if got := sh.Start("policy route run").Output(); !strings.Contains(got, `["10","20","30"]`) || sh.Read("run/scenario/flows.jsonl") != flow || !strings.Contains(sh.Read("run/report.html"), "10 to 30") {
		t.Errorf("got %s", got)
	}
	if got := sh.Start("policy eval run --flows flows").Output(); strings.Contains(got, "packet by packet") {
		t.Errorf("--flows undid --trials 0: %s", got)
	}
	sh.Start("learner routing --config run/config.yaml --samples run/scenario/samples.csv --out again").Output()
	if got := sh.Read("again/config.yaml"); !strings.Contains(got, "margin: 0.05") {
		t.Errorf("--samples undid --margin: %s", got)
	}
}

func TestEachIDGetsItsAnswer(t *testing.T) {
	sh := withStored(t)
	sh.Write("net", line([3]int{5, 6, 7}, "a", "b", "c"))
	const ends, path = `"source":"a","target":"c"`, `,"path":["a","b","c"]}`
	flows := []string{`{"id":"\u003cf",` + ends + `,"packets_per_s":100`, `{` + ends + `,"packets_per_s":2`, `{"id":0,` + ends + `,"packets_per_s":50`}
	sh.Write("flows", strings.Join(flows, "}\n")+"}\n{"+ends+`,"packets_per_s":0}`)
	first := sh.Start("policy route run --network net --flows flows").Output()
	if got := figures.ReplaceAllString(first, ""); got != strings.Join(flows, path+"\n")+path+"\n" {
		t.Errorf("got %s", got)
	}
	sh.Write("now", first)
	sh.Write("sum", "{"+ends+`,"packets_per_s":152}`)
	if again, sum := sh.Start("policy route run --network net --flows now").Output(), sh.Start("policy route run --network net --flows sum").Output(); again != first || figures.FindString(sum) != figures.FindString(first) {
		t.Errorf("first\n%s\nagain\n%s\nas one\n%s", first, again, sum)
	}

	file, _ := storedPolicy(t)
	s := server{}
	s.Network.Path = "net"
	s.Network.Text = []byte(sh.Read("net"))
	if _, err := s.Endpoints("run", file, hclog.NewNullLogger()); err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]string{
		`{"flows": [` + strings.Join(flows, "},") + `}]}`:      strings.Join(flows, path+",") + path,
		`{"pairs": [{"id": 4, ` + ends + `}, {` + ends + `}]}`: `{"id":4,` + ends + path + ",{" + path[1:],
	} {
		var r request
		if err := strictjson.Decode([]byte(body), &r); err != nil {
			t.Fatal(err)
		}
		routes, _ := s.reply(t.Context(), &r, false)
		tables, _ := s.reply(t.Context(), &r, true)
		got, _ := json.Marshal(routes.Routes)
		if figures.ReplaceAllString(string(got), "") != "["+want+"]" || string(tables.Tables[0]) != `{"node":"a","entries":[{`+ends+`,"next":"b"}]}` {
			t.Errorf("%s: got %s and %s", body, got, tables.Tables)
		}
	}
}
