package placement_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// weak trains a policy that any search beats.
const weak = "learner placement --json --rounds 1 --models 1 --shards 1 --batch 2 --hidden 4 --samples 0 --no-polish --nodes 12 --tests 12 --loads 0 "

func deployed(t *testing.T, printed string) string {
	t.Helper()
	var results struct{ Deployed string }
	if err := json.Unmarshal([]byte(printed), &results); err != nil {
		t.Fatal(err)
	}
	return results.Deployed
}

func delays(t *testing.T, answers string) (delays []float64) {
	t.Helper()
	for line := range strings.Lines(answers) {
		var answer struct {
			DelayMS float64 `json:"delay_ms"`
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil || answer.DelayMS == 0 {
			t.Fatalf("%s is no placement: %v", line, err)
		}
		delays = append(delays, answer.DelayMS)
	}
	return delays
}

func TestTheWinnerIsDeployed(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	if got := deployed(t, sh.Start(weak+"--out run").Output()); got != "exact" {
		t.Fatalf("the run deploys %s", got)
	}
	place := func(flags string) string { return sh.Start("policy place run " + flags).Output() }
	byDefault := place("")
	learned := place("--method seq2seq")
	if byDefault != place("--method exact") || byDefault == learned {
		t.Error("place does not use the deployed method")
	}
	if place("--no-polish") != learned {
		t.Error("a setting of the policy does not choose the policy")
	}
	server, _ := servetest.Start(sh, "run")
	var served string
	for request := range strings.Lines(sh.Read("run/scenario/requests.jsonl")) {
		served += server.Post("/place", request)
	}
	if served != byDefault {
		t.Errorf("serve answered\n%s\nand place\n%s", served, byDefault)
	}
	if got := deployed(t, sh.Start(weak+"--preset paper").Output()); got != "paper" {
		t.Errorf("the paper's preset deploys %s", got)
	}

	// On chains far longer than the validation's, the solver's effort runs out.
	sh.Start(weak + "--preset paper --nodes 100 --shortest 32 --longest 32 --tests 6 --out long").Output()
	const long = "--network long/scenario/network.json --requests long/scenario/requests.jsonl"
	solver := delays(t, place(long+" --method exact"))
	for i, delay := range delays(t, place(long)) {
		if delay > solver[i] {
			t.Errorf("long chain %d takes %g ms, and %g ms by the solver alone", i, delay, solver[i])
		}
	}
}

func TestEvaluationsAgreeAndSayWhatWasCarriedOver(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Start("learner placement --nodes 8 --rounds 2 --out run" + small).Output()
	clock := regexp.MustCompile(`"decision_ms": ?[^,]*`)
	evaluate := func() string { return clock.ReplaceAllString(sh.Start("policy eval run --json").Output(), "") }
	first := evaluate()
	if second := evaluate(); first != second || !strings.Contains(first, `"exact_accepted_over_policy_ci95"`) {
		t.Errorf("got\n%s\nand then\n%s", first, second)
	}
	if same := sh.Start("policy eval run").Prose(); strings.Contains(same, compare.CarriedOver) || !strings.Contains(same, "Learning itself") {
		t.Errorf("on the run's own inputs: %s", same)
	}
	if other := sh.Start("policy eval run --nodes 9").Prose(); !strings.Contains(other, compare.CarriedOver) {
		t.Errorf("on another network: %s", other)
	}
}
