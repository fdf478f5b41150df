package command_test

import (
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestRemoteActorsGiveTheSameWeights(t *testing.T) {
	sh := commandtest.New(t)
	want := sh.Start(short).Results().Weights

	learner := sh.Start(short + "--workers 0 --out run --http :0")
	line := learner.Says(`actor --nats .*\n`)
	web := &servetest.Client{TB: t, URL: learner.Says(`(http://127.0.0.1:\d+)/metrics`)}
	sh.Await("readiness", func() bool { status, _ := web.Get("/readyz"); return status == http.StatusOK })
	sh.Await("the metrics", func() bool {
		_, text := web.Get("/metrics")
		return strings.Contains(text, "\ntroupe_rounds_planned 4\n") && strings.Contains(text, "\ntroupe_actors 0\n")
	})
	sh.Refuses(strings.Join(strings.Fields(line)[:3], " "), "refused the credential")
	actor := sh.Start(line)
	actor.Output()
	if learner.Results().Weights != want || strings.Count(learner.Log(), "make training faster") != 1 {
		t.Errorf("other weights, or no advice:\n%s", learner.Log())
	}
	seed := strings.Fields(sh.Read("run/keys/actor.token"))[1]
	if info, _ := os.Stat(sh.Path("run/keys")); info.Mode().Perm() != 0o700 || strings.Contains(learner.Log()+actor.Log()+sh.Read("run/config.yaml"), seed) {
		t.Error("a secret is in the open")
	}

	sh.Write("token", "\ufeffsecret\r\n")
	learner = sh.Start(short + "--workers 0 --token-file token")
	sh.Start(learner.Says(`actor --nats .* --token-file \S*/token\n`)).Output()
	_, port := sh.Server("--auth secret")
	if learner.Results().Weights != want || sh.Start(short+"--token-file token --nats 127.0.0.1:"+port).Results().Weights != want {
		t.Error("the user's own secret, or an outside server, gave other weights")
	}
}

func TestAPasswordStaysInItsFile(t *testing.T) {
	const password = "correct-horse"
	sh := commandtest.New(t)
	_, port := sh.Server("--user me --pass " + password)
	server := "127.0.0.1:" + port
	for _, url := range []string{"nats://me:" + password + "@" + server, password + "@" + server, server + ",tls://me:" + password + "@" + server} {
		for _, program := range []string{short + "--out run", "learner sweep cartpole --out run", "actor"} {
			p := sh.Start(program + " --nats " + url)
			if p.Wait() == nil || !strings.Contains(p.Log(), "put it in --token-file") || strings.Contains(p.Log(), password) {
				t.Errorf("%s with %s said %q", program, url, p.Log())
			}
		}
	}
	if _, err := os.Stat(sh.Path("run")); err == nil {
		t.Error("a refused command made a run folder")
	}

	sh.Write("password", password)
	learner := sh.Start(short + "--out run --workers 1 --nats-user me --token-file password --nats " + server)
	if strings.Contains(learner.Output()+learner.Log(), password) {
		t.Errorf("the learner said:\n%s", learner.Log())
	}
	if err := fs.WalkDir(os.DirFS(sh.Dir), "run", func(name string, _ fs.DirEntry, err error) error {
		if strings.Contains(sh.Read(name), password) {
			t.Errorf("%s holds the password", name)
		}
		return err
	}); err != nil {
		t.Error(err)
	}
}

func TestAnActorIsReadyOnlyWithAServer(t *testing.T) {
	sh := commandtest.New(t)
	server, port := sh.Server("")
	web := &servetest.Client{TB: t, URL: sh.Start("actor --http :0 --nats 127.0.0.1:" + port).Says(`(http://127.0.0.1:\d+)/metrics`)}
	for _, want := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		sh.Await(http.StatusText(want), func() bool { status, _ := web.Get("/readyz"); return status == want })
		_ = server.Process.Kill()
	}
	if status, _ := web.Get("/healthz"); status != http.StatusOK {
		t.Error(status)
	}
}

func TestASiteIsWhoItsCredentialSays(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("a.csv", "load\n"+strings.Repeat("1\n2\n4\n3\n5\n", 80))
	north := strings.TrimSpace(sh.Start("learner enrol run north").Output())
	learner := sh.Start("learner forecast --json --clients 2 --no-secure-aggregation --rounds 2 --hidden 4 --local-windows 32 --no-retrain --out run")
	actor := learner.Says(`actor --nats \S+`) + " --no-secure-aggregation --data a.csv --interval 1m --token-file "

	sh.Refuses(actor+north+" --out other --name south", `that of site "north"`)
	if stranger := sh.Start(actor + "run/keys/actor.token --out other --name south"); stranger.Wait() == nil || !strings.Contains(stranger.Log(), "learner enrol") {
		t.Errorf("the shared credential served for a site:\n%s", stranger.Log())
	}
	first := sh.Start(actor + north + " --out north")
	learner.Says("a site has joined")
	if second := sh.Start(actor + north + " --out twin"); second.Wait() == nil || !strings.Contains(second.Log(), "already taking part") {
		t.Errorf("a second actor under one name:\n%s", second.Log())
	}
	sh.Start(actor + strings.TrimSpace(sh.Start("learner enrol run south").Output()) + " --out south").Output()
	first.Output()
	learner.Results()
	if !strings.Contains(sh.Read("run/metrics.jsonl"), `"rows:north":`) || !strings.Contains(sh.Read("run/metrics.jsonl"), `"rows:south":`) {
		t.Error(sh.Read("run/metrics.jsonl"))
	}
}
