package command_test

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe/internal/command/commandtest"
	"github.com/troupe/troupe/internal/runfolder"
)

// testdata/format1 holds run folders as users have stored them. They are never
// written again: a change that breaks this test needs a migration.
func TestStoredRunsStillOpen(t *testing.T) {
	sh := commandtest.New(t).Copy(".", "testdata/format1")
	for _, run := range []string{"cartpole", "dqn", "forecast", "migration"} {
		stored, err := runfolder.ReadPolicy(sh.Path(run))
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range []string{"policy eval --json ", "learner resume --json "} {
			if sh.Start(line+run).Results().Weights != stored.WeightsSHA256() {
				t.Errorf("%s%s gave other weights", line, run)
			}
		}
	}

	sh.Stdin = `{"serving": 40, "booting": 0, "sessions": 320, "arrivals": 500, "blocked": 180}`
	for _, method := range []string{"ppo", "erlang-b"} {
		var answer struct{ Replicas int }
		if text := sh.Start("policy scale upf.safetensors --method " + method).Output(); json.Unmarshal([]byte(text), &answer) != nil || answer.Replicas <= 40 {
			t.Errorf("%s answered an overload with %q", method, text)
		}
	}
}
