package routing

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestFailingOnTheHardPairsWinsNothing(t *testing.T) {
	sh := withStored(t)
	best := slices.Collect(strings.Lines(sh.Start("policy route run --method closed-form").Output()))
	sh.Write("all", strings.Join(best, ""))
	if got := sh.Start("policy eval run --trials 0 --answers all").Prose(); !strings.Contains(got, "Yours ties with") {
		t.Errorf("the optimum's own routes gave %s", got)
	}
	easy := slices.DeleteFunc(slices.Clone(best), func(line string) bool { return len(decodeLines[printed](t, line)[0].Path) > 2 })
	sh.Write("easy", strings.Join(easy, ""))
	if got := sh.Start("policy eval run --trials 0 --answers easy").Prose(); !strings.Contains(got, "Yours loses to") {
		t.Errorf("the routes of one hop gave %s", got)
	}
	lost := float64(len(best) - len(easy))
	for _, r := range decodeLines[printed](t, strings.Join(easy, "")) {
		lost += r.Blocking
	}
	got := sh.Start("policy eval run --trials 0 --answers easy --json").Results().Figure(t, "yours", "loss")
	if want := lost / float64(len(best)); math.Abs(got-want) > 1e-6 {
		t.Errorf("they lose %g of the packets, want %g", got, want)
	}
}

func TestDefeatsComeFirst(t *testing.T) {
	got := withStored(t).Start("policy eval run --trials 1 --radios 5 --max-delay 10ms --network " + case50Path(t)).Output()
	if !strings.Contains(got, "\nCaution     A baseline beats the policy in the packet simulation. In the network trials") {
		t.Errorf("got %s", got)
	}
}

func TestTheWinnerIsDeployed(t *testing.T) {
	sh := commandtest.New(t)
	// So few packets give the fit a wide bound, which costs it routes.
	learn := "learner routing --json --simulations 200 --packets 20000 --trials 0 --max-delay 10ms --network " + case50Path(t)
	for flags, want := range map[string]string{" --out run": "irsml", " --mixes 0 --out poisson": closedForm, " --preset paper --out paper": "paper"} {
		var results struct{ Deployed string }
		if err := json.Unmarshal([]byte(sh.Start(learn+flags).Output()), &results); err != nil || results.Deployed != want {
			t.Fatalf("%s deploys %q, want %s: %v", flags, results.Deployed, want, err)
		}
	}
	routes := sh.Start("policy route run").Output()
	if routes != sh.Start("policy route run --method closed-form").Output() || routes == sh.Start("policy route run --method irsml").Output() {
		t.Error("route does not use the method that is best for pairs")
	}
	server, _ := servetest.Start(sh, "run")
	if got, want := strings.Count(server.Post("/route", "{}"), `"blocking"`), strings.Count(routes, "\n"); got != want {
		t.Errorf("serve routes %d pairs, and route %d", got, want)
	}
	if got := sh.Start("policy eval paper").Prose(); !strings.Contains(got, "policy loses to formula routing") {
		t.Errorf("the paper's preset has the verdict %s", got)
	}
}
