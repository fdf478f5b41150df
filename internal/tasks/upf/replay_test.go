package upf

import (
	"bytes"
	"encoding/json"
	"math"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// startPrometheus runs a real one on loopback, which takes samples by remote write, and returns its URL.
func startPrometheus(sh *commandtest.Shell) string {
	commandtest.Need(sh, "prometheus")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		sh.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	sh.Write("prometheus.yml", "{}")
	server := exec.CommandContext(sh.Context(), "prometheus", "--web.listen-address", address, "--web.enable-remote-write-receiver")
	server.Dir = sh.Dir
	if err := server.Start(); err != nil {
		sh.Fatal(err)
	}
	sh.Cleanup(func() { _ = server.Wait() })
	sh.Await("Prometheus", func() bool {
		reply, err := http.Get("http://" + address + "/-/ready")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
	return "http://" + address
}

// backfill gives a server a sample of each metric for every minute of the last eight days.
func backfill(t *testing.T, url string, metrics map[string]func(time.Time) float64) {
	now := time.Now().Truncate(time.Minute)
	field := func(message []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
	}
	var request []byte
	for metric, value := range metrics {
		series := field(nil, 1, field(field(nil, 1, []byte("__name__")), 2, []byte(metric)))
		for at := now.Add(-8 * 24 * time.Hour); at.Before(now.Add(5 * time.Minute)); at = at.Add(time.Minute) {
			sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(value(at)))
			sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(at.UnixMilli()))
			series = field(series, 2, sample)
		}
		request = field(request, 1, series)
	}
	reply, err := http.Post(url+"/api/v1/write", "application/x-protobuf", bytes.NewReader(snappy.Encode(nil, request)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusNoContent {
		t.Fatalf("the samples were answered with %s", reply.Status)
	}
}

// counting returns a counter of a rate, for times that are a minute apart.
func counting(rate func(time.Time) float64) func(time.Time) float64 {
	var total float64
	return func(at time.Time) float64 {
		total += 60 * rate(at)
		return total
	}
}

// The service ran 88 pods by day and 70 by night, and blocked what Erlang-B says.
func TestLastWeekFromARealPrometheus(t *testing.T) {
	sh := commandtest.New(t)
	url := startPrometheus(sh)
	pool := upf.Settings{Slots: 200, Session: time.Minute, MaxBlocking: 0.01}
	pods := func(at time.Time) float64 {
		if at.Unix()%86400 < 43200 {
			return 88
		}
		return 70
	}
	blocked := func(at time.Time) float64 { return dailyRate(at) * pool.Blocking(int(pods(at)), 60*dailyRate(at)) }
	backfill(t, url, map[string]func(time.Time) float64{"requests_total": counting(dailyRate), "blocked_total": counting(blocked), "replicas": pods})
	var needed, blocking float64 // in a week
	for at := day(0); at.Before(day(7)); at = at.Add(time.Minute) {
		needed += float64(pool.PodsNeeded(dailyRate(at))) / 60
		blocking += blocked(at) / (200 * 7 * 1440)
	}

	sh.Write("policy.safetensors", erlangPolicy(t, 0.1, firstDay))
	line := "policy replay policy.safetensors --prometheus " + url + " --query rate(requests_total[2m])"
	whole := line + " --pods replicas --blocked rate(blocked_total[2m])"
	var got commandtest.Results
	if err := json.Unmarshal([]byte(sh.Start(whole+" --json").Output()), &got); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		method, key     string
		want, tolerance float64
	}{
		{method: "measured", key: "pod_hours", want: 79 * 168, tolerance: 0.001},
		{method: "measured", key: "blocking", want: blocking, tolerance: 0.001},
		{method: "recorded", key: "pod_hours", want: 79 * 168, tolerance: 0.001},
		{method: "recorded", key: "blocking", want: blocking, tolerance: 0.05},
		{method: erlangB, key: "pod_hours", want: needed, tolerance: 0.025},
	} {
		if figure := got.Figure(t, c.method, c.key); !(math.Abs(figure/c.want-1) <= c.tolerance) {
			t.Errorf("%s has %s of %v, want %v", c.method, c.key, figure, c.want)
		}
	}

	line += " --since 1d"
	text := sh.Start(whole + " --since 1d").Prose()
	t.Log(text)
	if !strings.Contains(text, "% fewer than the 189") || !strings.Contains(text, "within the budget") || strings.Contains(text, "Do not rely") {
		t.Errorf("it said:\n%s", text)
	}
	if text := sh.Start(line + " --pods replicas --blocked 20*rate(blocked_total[2m])").Prose(); !strings.Contains(text, "Do not rely") {
		t.Errorf("of a pool that blocked far more than its settings allow, it said:\n%s", text)
	}
	for flags, want := range map[string]string{
		"--pods absent":                           "no series matched --pods",
		`--pods {__name__=~".*_total"}`:           "gives 2 series",
		"--pods replicas>80":                      "has no value at",
		"--pods 0-replicas":                       "--pods is -",
		"--pods replicas{":                        "parse error",
		"--pods requests_total":                   "--pods must give",
		"--pods replicas --blocked blocked_total": "more requests than --query",
	} {
		sh.Start(line + " " + flags).Says("policy: .*" + want)
	}
}
