//go:build unix

package outside_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/command/commandtest"
)

func python(t *testing.T) string {
	path := os.Getenv("TROUPE_GYMNASIUM_PYTHON")
	if path == "" {
		t.Skip("TROUPE_GYMNASIUM_PYTHON does not name a Python with Gymnasium: .ci/gymnasium installs one")
	}
	return path
}

// They train for two fifths of the default steps.
func TestGymnasiumsOwnEnvironmentsAreSolved(t *testing.T) {
	for id, want := range map[string]float64{"CartPole-v1": 475, "Acrobot-v1": -100, "Pendulum-v1": -250} {
		r := commandtest.New(t).Start("learner outside --json --steps 200000 --workers 1 --python " + python(t) + " --gymnasium " + id).Results()
		got := r.Figure(t, "ppo", "return")
		if t.Logf("%s: %.1f", id, got); got < want {
			t.Errorf("%s has a return of %v, want %v", id, got, want)
		}
	}
}

func TestGymnasiumRunsKeepTheirBitsThroughAPrintedAdapter(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short + "--workers 1 --gymnasium Pendulum-v1 --out run --python " + python(t)).Results()
	sh.Write("troupe_gymnasium.py", sh.Start("policy adapter").Output())
	printed := script(sh, "printed", python(t)+" troupe_gymnasium.py Pendulum-v1")
	if sh.Start(short+"--workers 3"+printed).Results().Weights != want.Weights {
		t.Error("three actors gave other weights")
	}

	// A controller is asked in the simulator's units, where a torque of 1 is not the bound.
	returns := map[string]float64{}
	for _, torque := range []string{"1", "2", "9"} {
		script(sh, "steady", `while read -r line; do echo '{"action": [`+torque+`]}'; done`)
		returns[torque] = sh.Start("policy eval run --json --controller ./steady"+printed).Results().Figure(t, "yours", "return")
	}
	if returns["1"] == returns["2"] || returns["2"] != returns["9"] {
		t.Errorf("steady torques earn %v", returns)
	}
}

func TestGymnasiumIsNotNeededByTheExample(t *testing.T) {
	sh := commandtest.New(t)
	example, _ := filepath.Abs("../../../examples/simulator/sender.py")
	sender := script(sh, "sender", strings.Join([]string{python(t), "-S", example}, " ")) // -S hides every installed package
	r := sh.Start("learner outside --json --steps 100000 --workers 2" + sender).Results()
	if got := r.Figure(t, "ppo", "return"); got < 40 {
		t.Errorf("the return is %v, of at most 100", got)
	}
}
