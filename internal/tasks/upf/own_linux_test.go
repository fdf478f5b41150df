package upf

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/usermethod/usermethodtest"
)

// withShortTrace returns a shell with a run, and the command that evaluates it on three minutes.
func withShortTrace(t *testing.T) (*commandtest.Shell, string) {
	sh := withStored(t)
	trace := "time,rate\n"
	for row := range 18 {
		trace += fmt.Sprintf("%d,%.0f\n", 1_700_000_040+10*row, 300+30*math.Sin(float64(row)/3))
	}
	sh.Write("trace.csv", trace)
	return sh, "policy eval run --trace trace.csv --trace-kind rate --test-from 0 "
}

func TestThePolicyAsAControllerTiesWithItself(t *testing.T) {
	sh, eval := withShortTrace(t)
	self, _ := os.Executable()
	r := usermethodtest.Judge(sh, eval+"--no-baselines --controller "+usermethodtest.Script(sh, "exec '"+self+"' scale run"))
	r.Same(t, "ppo", "pods", "pods_ci95", "booting", "blocking", "worst_hour_blocking", "pods_at_your_blocking")
	stress := commandtest.Results{Results: r.Details}
	for key, tolerance := range map[string]float64{"surge_blocking": 0, "loss_blocking": 0.02} { // it is told of at most as many blocked as arrived
		if got, want := stress.Figure(t, "yours", key), stress.Figure(t, "ppo", key); math.Abs(got/want-1) > tolerance {
			t.Errorf("%s is %v, and the policy's %v", key, got, want)
		}
	}
	r.Says(t, "Yours ties with the trained policy in pods (")
	r.Says(t, "), at the same blocking")
}

func TestTheExampleBeatsAFixedPool(t *testing.T) {
	sh, eval := withShortTrace(t)
	r := usermethodtest.Judge(sh, eval+"--controller "+usermethodtest.Python(sh, "../../../examples/controller/scale.py"))
	if pods := r.Figure(t, "yours", "pods_at_your_blocking"); pods > r.Figure(t, "fixed", "pods_at_your_blocking") || math.Abs(pods/r.Figure(t, "erlang-b", "pods_at_your_blocking")-1) > 0.03 {
		t.Errorf("%s", r.Results.Results)
	}
	r.Says(t, "Yours ")
}

func TestAControllerThatNeverBlocksIsJudgedAsItIsSet(t *testing.T) {
	sh, eval := withShortTrace(t)
	most := usermethodtest.Script(sh, `grep -q '"max_pods":200,.*"boot_s":0,' "$TROUPE_SETUP" && while read r; do echo '{"replicas": 5000}'; done`)
	r := usermethodtest.Judge(sh, eval+"--max-pods 200 --boot 0s --max-blocking 0.05 --controller "+most)
	if pods := r.Figure(t, "yours", "pods"); pods > 200 || pods < 195 {
		t.Errorf("it ran %v pods", pods)
	}
	r.Says(t, "Yours keeps the blocking budget")
	r.Says(t, "Yours loses to ")
}

func TestOnlyTheCommandLineNamesAMethod(t *testing.T) {
	sh, eval := withShortTrace(t)
	sh.Write("run/config.yaml", "task: upf\nController: touch started\nanswers: trace.csv\ncontroller_timeout: never\n")
	if table := sh.Start(eval + "--no-baselines").Output(); strings.Contains(table, "yours") {
		t.Error(table)
	}
	if _, err := os.Stat(sh.Path("started")); err == nil {
		t.Error("the run's config started a program")
	}
	sh.Write("run.yaml", "controller: cat")
	sh.Refuses("learner --config run.yaml", `unknown key "controller"`)
	sh.Refuses(eval+"--answers trace.csv", "makes no sense for upf")
	sh.Refuses("policy eval --answers trace.csv run --controller cat", "not both")
	usermethodtest.Fails(sh, eval+"--controller cat", `"replicas" is missing`)
}

func TestAControllerEndsWithPolicy(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		sh, eval := withShortTrace(t)
		sh.Env = []string{"TMPDIR=" + sh.Dir}
		p := sh.Start(eval + "--controller " + usermethodtest.Script(sh, `sleep 600 & echo "started $!" >&2; wait`))
		pid := p.Says(`started (\d+)\n`)
		if err := p.Process.Signal(signal); err != nil || p.Wait() == nil {
			t.Fatalf("%v: %v, %v", signal, err, p.ProcessState)
		}
		t.Cleanup(func() {
			if n, _ := strconv.Atoi(pid); t.Failed() {
				_ = syscall.Kill(n, syscall.SIGKILL)
			}
		})
		sh.AwaitEnd(pid)
	}
}
