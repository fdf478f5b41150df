package autoscale

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	simulator "github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/prometheus"
	"github.com/troupe/troupe/internal/tasks/upf"
	"github.com/troupe/troupe/k8s/kubetest"
)

func TestMain(m *testing.M) {
	if os.Getenv(commandtest.Program) == "policy" {
		commandtest.Main(m, upf.Task, Task)
	}
	commandtest.Main(m, upf.Task)
}

// A rig is a real API server and a real Prometheus around a service.
type rig struct {
	*kubetest.Cluster
	service    *service
	prometheus string // its address
}

func (r *rig) startPrometheus() (kill func()) {
	r.Write("prometheus.yml", fmt.Sprintf(`scrape_configs: [{job_name: upf, scrape_interval: 400ms, static_configs: [{targets: [%q]}]}]`, r.service.address))
	kill = r.Daemon("prometheus --config.file prometheus.yml --web.listen-address " + r.prometheus)
	r.Await("Prometheus", func() bool { return get("http://"+r.prometheus+"/-/ready") != "" })
	return kill
}

// get returns a page, or "" if it cannot be had.
func get(url string) string {
	reply, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode == http.StatusOK {
		return string(text)
	}
	return ""
}

// deploy applies the manifests, and returns the command line of their container, as their service account.
func (r *rig) deploy(edits ...string) string {
	r.Helper()
	text, _ := os.ReadFile("kustomization.yaml")
	r.Write("manifests/kustomization.yaml", strings.NewReplacer(edits...).Replace(string(text)))
	r.Kubectl("apply -k manifests")
	var settings map[string]string
	name := r.Kubectl("-n core get deployment troupe-autoscale -o jsonpath={..configMapRef.name}")
	if err := json.Unmarshal([]byte(r.Kubectl("-n core get configmap "+name+" -o jsonpath={.data}")), &settings); err != nil {
		r.Fatal(err)
	}
	settings["PROMETHEUS"] = "http://" + r.prometheus
	line := r.Kubectl("-n core get deployment troupe-autoscale -o jsonpath={..containers[0].args[*]}")
	line = os.Expand(strings.NewReplacer("(", "{", ")", "}", "/policy/", "run/", "0.0.0.0:9090", "127.0.0.1:0").Replace(line), func(key string) string { return settings[key] })
	return "policy " + line + " --max-age 2s --kubeconfig " + r.Kubeconfig("controller", r.Kubectl("-n core create token troupe-autoscale"), "core")
}

// A running controller is read through its metrics.
type running struct {
	*commandtest.Process
	metrics string
}

func (r *rig) run(line string) running {
	p := r.Start(line)
	r.Cleanup(func() {
		if r.Failed() {
			r.Log(p.Log())
		}
	})
	return running{p, p.Says(`metrics are at (\S+)\n`)}
}

func (c running) metric(name string) (value float64) {
	if match := regexp.MustCompile(`\ntroupe_autoscale_` + regexp.QuoteMeta(name) + ` (\S+)`).FindStringSubmatch(get(c.metrics)); match != nil {
		value, _ = strconv.ParseFloat(match[1], 64)
	}
	return value
}

// stop requires a clean end.
func (c running) stop() {
	_ = c.Cmd.Process.Signal(syscall.SIGTERM)
	c.Output()
}

// await polls gently, since the servers need the cores.
func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	r.Await(what, func() bool { time.Sleep(50 * time.Millisecond); return holds() })
}

func (r *rig) warns(c running, w warning, stands bool) {
	r.Helper()
	r.await(w.reason, func() bool { return c.metric(`warning{reason="`+w.reason+`"}`) == truth(stands) })
}

// follows sets the load, and waits for the replicas to stay near what Erlang-B asks for it.
func (r *rig) follows(rate float64) {
	r.Helper()
	r.service.change(func() { r.service.rate = rate })
	s := pool
	s.Session = session
	from := r.service.size()
	need := s.PodsNeeded(rate)
	near := 0
	r.await(fmt.Sprint("about ", need, " replicas"), func() bool {
		near++
		if r.service.size() < need-1 || r.service.size() > need+3 {
			near = 0
		}
		return near > 20
	})
	r.Logf("%v requests a second: from %d to %d replicas, where Erlang-B asks for %d", rate, from, r.service.size(), need)
}

// holds takes the load away, and requires that twelve decisions remove no replica.
func (r *rig) holds(c running, when string) {
	r.Helper()
	var before int
	decide := func(n float64) {
		until := c.metric("decisions_total") + n
		r.await("decisions", func() bool { return r.service.size() < before || c.metric("decisions_total") >= until })
	}
	decide(2) // any that was under way
	r.service.change(func() {
		before = r.service.replicas
		r.service.rate = 50
	})
	decide(12)
	if r.service.size() < before {
		r.Fatalf("%s: from %d to %d replicas", when, before, r.service.size())
	}
	r.Logf("%s: %d replicas hold", when, before)
}

func TestAutoscaleEndToEnd(t *testing.T) {
	r := &rig{Cluster: kubetest.Start(commandtest.New(t), "prometheus")}
	r.prometheus = fmt.Sprint("127.0.0.1:", r.FreePort())
	r.Kubectl("create namespace core")
	r.Kubectl("-n core create deployment upf --image upf --replicas 2")
	r.Kubectl("label namespace core pod-security.kubernetes.io/warn=restricted") // and a warning fails kubectl
	r.service = startService(t, r.Admin)
	killPrometheus := r.startPrometheus()
	r.Copy("manifests", ".")

	client, _ := prometheus.Server{URL: "http://" + r.prometheus}.Open()
	month, err := client.Range(t.Context(), "vector(time())", time.Unix(0, 0), time.Unix(30*86400, 0), time.Minute)
	if err != nil || len(month.Series) != 1 || len(month.Series[0].Values) != 30*1440+1 {
		t.Fatalf("a month came as %d series, with %v", len(month.Series), err)
	}
	learner := r.Start("learner upf --prometheus http://" + r.prometheus + " --query 220+180*sin(vector(time()/100)) --since 1h --step 5s --trace-kind rate" +
		" --decide-every 200ms --session 200ms --boot 400ms --scrape 400ms --max-pods 30 --steps 1000000 --envs 64 --hidden 32 --no-baselines --out run")
	r.await("a policy", func() bool { return r.Read("run/policy.safetensors") != "" })
	_ = learner.Process.Kill() // its evaluation is not needed
	r.Refuses("policy eval run --trace-kind rate --query absent --prometheus http://"+r.prometheus, "no series matched")

	// Beside an HPA it reports, and no more.
	r.Kubectl("-n core autoscale deployment upf --max 10")
	line := r.deploy()
	r.service.change(func() { r.service.rate = 350 })
	shadow := r.run(line)
	shadow.Says("would scale from 2 to")
	r.Await("its event", func() bool { return r.Kubectl("-n core get events --field-selector reason=WouldScale -o name") != "" })
	shadow.stop()
	if r.service.size() != 2 {
		t.Fatal("it acted without --act")
	}
	r.Refuses(line+" --act", "HorizontalPodAutoscaler upf manages upf")
	r.Kubectl("-n core delete hpa upf")
	r.Refuses(line+" --act", `cannot update resource "deployments/scale"`)
	r.Refuses(line+" --sessions sum(upf_sessions)", "must be a selector")
	r.Refuses(line+" --min-replicas 31", "--min-replicas must be from 2 to 30")

	line = r.deploy("# components:", "components:")
	grace := `-n core patch deployment upf --warnings-as-errors=false -p {"spec":{"template":{"spec":{"terminationGracePeriodSeconds":%d}}}}`
	r.Kubectl(fmt.Sprintf(grace, 1))
	r.Refuses(line, "trained to drain for 2s")
	r.Kubectl(fmt.Sprintf(grace, 2))

	first := r.run(line)
	first.Says("leading")
	standby := r.run(line)
	r.follows(350)
	r.follows(100)
	r.follows(350)

	killPrometheus()
	r.warns(first, unsound, true)
	r.holds(first, "Prometheus is dead")
	r.startPrometheus()
	r.follows(100)

	if standby.metric("changes_total") != 0 || standby.metric("decisions_total") == 0 {
		t.Error("the standby must decide, but not act")
	}
	first.stop()
	standby.Says("leading")
	r.follows(350)
	standby.stop()

	restarted := r.run(line)
	r.service.change(func() { r.service.silent = true })
	restarted.Says("leading")
	time.Sleep(2 * time.Second) // --max-age
	r.holds(restarted, "a pod is silent")
	r.Kubectl("-n core autoscale deployment upf --max 10")
	r.warns(restarted, refused, true)
	r.service.change(func() { r.service.silent = false })
	r.warns(restarted, unsound, false)
	r.holds(restarted, "an HPA has appeared")
	r.Kubectl("-n core delete hpa upf")
	r.follows(100)
	r.follows(800)
	r.warns(restarted, fallback, true)
	r.service.change(func() { r.service.rate = 2400 })
	r.warns(restarted, findings[simulator.AtLimit], true)

	events := r.Kubectl("-n core get events --field-selector involvedObject.name=upf -o jsonpath={..reason}")
	for _, reason := range []string{"Scaled", unsound.reason, refused.reason, fallback.reason, "AtLimit"} {
		if !strings.Contains(" "+events+" ", " "+reason+" ") {
			t.Errorf("there is no event %s among %s", reason, events)
		}
	}
	restarted.stop()

	r.Kubectl("-n core scale deployment upf --replicas 88")
	r.run(line + " --min-replicas 89 --max-replicas 89").Says("scaled from 88 to 89 ")
	if got := r.Kubectl("-n core get deployment upf -o jsonpath={.spec.replicas}"); got != "89" {
		t.Errorf("asked for 89 replicas, and got %s", got)
	}
}
