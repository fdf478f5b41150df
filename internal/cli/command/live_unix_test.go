//go:build unix

package command_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/page/browsertest"
)

func TestInChromiumTwoWatchersFollowAFreezeAStopAndTheEnd(t *testing.T) {
	browser := browsertest.Start(t)
	sh := commandtest.New(t)
	learning := sh.Start("learner cartpole --steps 40000 --envs 16 --horizon 32 --workers 0 --http :0 --out run")
	address := learning.Says(`shown at http://(127.0.0.1:\d+)/\n`)
	tabs := []*browsertest.Tab{browser.Open("http://"+address, 1100), browser.Open("http://"+address, 390)}
	all := func(selector, start string) {
		t.Helper()
		for _, tab := range tabs {
			tab.AwaitText(selector, start)
		}
	}
	all("#status", "waiting for actors")

	_ = learning.Process.Signal(syscall.SIGSTOP)
	all("#status", "not up to date: no answer from the learner for ")
	_ = learning.Process.Signal(syscall.SIGCONT)
	all("#status", "waiting for actors")

	_ = learning.Process.Signal(os.Interrupt)
	_ = learning.Wait()
	all("h1", "The run was stopped.")
	all("#status", "stopped")
	resume := tabs[0].Text("code")
	if !strings.HasSuffix(learning.Log(), "to continue: "+resume+"\n") || !strings.HasPrefix(resume, "learner resume ") {
		t.Fatalf("the page says %q, and the log:\n%s", resume, learning.Log())
	}

	resume += " --http " + address
	learning = sh.Start(resume)
	all("#status", "waiting for actors")
	learning.Kill()
	all("#status", "the learner has gone")

	learning = sh.Start(resume)
	all("#status", "waiting for actors")
	sh.Start("actor " + learning.Says(`to add an actor: actor (.*)\n`))
	learning.Output()
	want := browser.Open("file://"+sh.Path("run/report.html"), 1100).Text("header")
	for _, tab := range tabs {
		tab.Await(`!document.getElementById("status")`)
		if got := tab.Text("header"); got != want {
			t.Errorf("a watcher ended with %q, and the report has %q", got, want)
		}
	}
}
