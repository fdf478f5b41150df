package troupe_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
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

// Go lets no other module import an internal package, so this shows that a user needs none.
func TestTheExampleTrainsFromAnotherModule(t *testing.T) {
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	sh := commandtest.New(t)
	for name, from := range map[string]string{"main.go": "examples/multipath/main.go", "go.sum": "go.sum"} {
		text, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		sh.Write(name, string(text))
	}
	if lines := bytes.Count([]byte(sh.Read("main.go")), []byte("\n")); lines >= 80 {
		t.Errorf("the example has %d lines", lines)
	}
	const module = "github.com/troupe/troupe"
	sh.Write("go.mod", fmt.Sprintf("module example.com/mine\n\ngo 1.26.0\n\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, checkout))
	run := func(program string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		var stderr bytes.Buffer
		cmd.Dir = sh.Dir
		cmd.Env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off")
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
		}
		return out
	}
	run("go", "build", "-o", "mine.exe")

	var r commandtest.Results
	if err := json.Unmarshal(run(filepath.Join(sh.Dir, "mine.exe"), "learner", "--workers", "16", "--steps", "500000", "--json", "--out", "run"), &r); err != nil {
		t.Fatal(err)
	}
	if got, rule := r.Figure(t, "ppo", "return"), r.Figure(t, "soonest", "return"); got < 1.05*rule || rule >= 0 {
		t.Errorf("the policy's return is %v, and the rule's %v", got, rule)
	}
	policy, err := troupe.Load[int](sh.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	for want, waiting := range map[int][]float32{0: {0, 0, 0, 0}, 2: {12, 2, 0, 2}} {
		if link, err := policy.Act(waiting, nil); link != want || err != nil {
			t.Errorf("with %v waiting it chooses link %d (%v)", waiting, link, err)
		}
	}
}
