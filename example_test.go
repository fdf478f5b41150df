package troupe_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func ExampleLoad() {
	policy, err := troupe.Load[int]("my-run")
	if err != nil {
		log.Fatal(err)
	}
	link, err := policy.Act([]float32{6, 0, 1, 0}, nil)
	fmt.Println(link, err)
}

// A userModule has the examples as a module of their own, and built.
type userModule struct{ *commandtest.Shell }

func newUserModule(t *testing.T) userModule {
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	m := userModule{Shell: commandtest.New(t)}
	sums, err := os.ReadFile("go.sum")
	if err != nil {
		t.Fatal(err)
	}
	m.Write("go.sum", string(sums))
	const module = "github.com/troupe/troupe"
	m.Write("go.mod", fmt.Sprintf("module example.com/mine\n\ngo 1.26.0\n\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, checkout))
	m.Copy("examples", "examples")
	m.run(t, "go", "build", "-mod=mod", "-o", "bin/", "./...")
	return m
}

func (m userModule) command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = m.Dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	return cmd
}

func (m userModule) run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	cmd := m.command(t, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return out
}

// results runs a command line of one of the examples.
func (m userModule) results(t *testing.T, line string) (r commandtest.Results) {
	t.Helper()
	words := strings.Fields(line + " --json")
	if err := json.Unmarshal(m.run(t, m.Path(filepath.Join("bin", words[0])), words[1:]...), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// Go lets no other module import an internal package, so this shows that a user needs none.
func TestTheExamplesTrainFromAnotherModule(t *testing.T) {
	m := newUserModule(t)
	t.Run("multipath", m.testMultipath)
	t.Run("hub", m.testHub)
	t.Run("priced", m.testPriced)
	t.Run("priced refuses", m.testPricedRefuses)
}

func (m userModule) testMultipath(t *testing.T) {
	if lines := strings.Count(m.Read("examples/multipath/main.go"), "\n"); lines >= 80 {
		t.Errorf("the example has %d lines", lines)
	}
	r := m.results(t, "multipath learner --workers 16 --steps 500000 --out run")
	if got, rule := r.Figure(t, "ppo", "return"), r.Figure(t, "soonest", "return"); got < 1.05*rule || rule >= 0 {
		t.Errorf("the policy's return is %v, and the rule's %v", got, rule)
	}
	policy, err := troupe.Load[int](m.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	for want, waiting := range map[int][]float32{0: {0, 0, 0, 0}, 2: {12, 2, 0, 2}} {
		if link, err := policy.Act(waiting, nil); link != want || err != nil {
			t.Errorf("with %v waiting it chooses link %d (%v)", waiting, link, err)
		}
	}
}

func (m userModule) testHub(t *testing.T) {
	const train = "hub learner --workers 1 --steps 81920 --episodes 300"
	attending := m.results(t, train+" --out hub")
	plain := m.results(t, train+" --no-attention")
	const excess = "excess_percent"
	if with, without := attending.Figure(t, "ppo", excess), plain.Figure(t, "ppo", excess); with > 3 || without < 20 {
		t.Errorf("the policy is %v%% from the optimum with attention, and %v%% without", with, without)
	}
	if got := attending.Figure(t, "search", excess); got != 0 {
		t.Errorf("trying every site is %v%% from the optimum", got)
	}

	for file, longitudes := range map[string][]int{"grid.gml": {10, 11, 12, 13, 14}, "pacific.gml": {178, 179, 180, -179, -178}} {
		var nodes []string
		for i := range 25 {
			nodes = append(nodes, fmt.Sprintf("node [ id %d Latitude %d Longitude %d ]", i, 40+i/5, longitudes[i%5]))
		}
		m.Write(file, "graph [\r\n"+strings.Join(nodes, "\r\n")+"\r\nedge [ source 0 target 1 ] ]")
	}
	grid := m.results(t, "hub policy eval hub --network grid.gml").Figure(t, "random", excess)
	if got := m.results(t, "hub policy eval hub --network pacific.gml").Figure(t, "random", excess); got != grid {
		t.Errorf("a random site is %v%% from the optimum on a grid across longitude 180°, and %v%% on the same grid elsewhere", got, grid)
	}
	for _, other := range []string{"--sites 50", "--network grid.gml"} {
		if got := m.results(t, "hub policy eval hub "+other).Figure(t, "ppo", excess); got > 3 {
			t.Errorf("with %s the policy is %v%% from the optimum", other, got)
		}
	}

	policy, err := troupe.Load[int](m.Path("hub"))
	if err != nil {
		t.Fatal(err)
	}
	cross := []float32{0, 0.2, 0.6, 0, 1, 0.6, 0, 0.6, 0.6, 0, 0.6, 0.2, 0, 0.6, 1}
	if site, err := policy.Act(cross, slices.Repeat([]bool{true}, 5)); site != 2 || err != nil {
		t.Errorf("of five sites in a cross it chooses %d (%v)", site, err)
	}
}

func (m userModule) testPriced(t *testing.T) {
	m.Write("trace.csv", "time;errors;requests\n2024-03-01 00:00;0;100,5\n2024-03-01 00:05;1;140,5\n2024-03-01 00:10;0;120,0\n")
	const train = "priced learner --trace trace.csv --columns requests --steps 4096 --envs 8 --episodes 2"
	want := m.results(t, train+" --workers 1 --out priced")
	if m.results(t, train+" --workers 3").Weights != want.Weights {
		t.Error("the weights depend on the actors")
	}
	random := func(price string) float64 {
		return m.results(t, "priced policy eval priced --price "+price).Figure(t, "random", "return")
	}
	free := random("0")
	charge := free - want.Figure(t, "random", "return")
	if got := free - random("10"); charge <= 0 || math.Abs(got/charge-10) > 1e-6 {
		t.Errorf("a price of 1 takes %v from the return, and one of 10 takes %v", charge, got)
	}
}

func (m userModule) testPricedRefuses(t *testing.T) {
	m.Write("minutes.csv", "time,requests_per_minute\n2024-03-01 00:00,6000\n2024-03-01 00:05,6600\n")
	m.Write("huge.csv", "time,requests\n2024-03-01 00:00,100\n2024-03-01 00:05,1e15\n")
	for flags, want := range map[string]string{
		"--price=-1":             "--price must be from 0",
		"--hourly-blocking 0.02": "--hourly-blocking cannot be kept",
		"--max-blocking 0.001":   "--max-blocking and --hourly-blocking cannot be kept",
		"--columns requests":     "need a --trace",
		"--trace minutes.csv":    "counts them every 1m0s",
		"--trace huge.csv":       "needs a rate from 0 to",
	} {
		args := strings.Fields("learner --steps 1024 --envs 8 --episodes 2 --workers 1 " + flags)
		said, err := m.command(t, m.Path("bin/priced"), args...).CombinedOutput()
		if err == nil || !bytes.Contains(said, []byte(want)) {
			t.Errorf("with %s it ended with %v and said %s", flags, err, said)
		}
	}
}
