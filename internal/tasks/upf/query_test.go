package upf

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

const secret = "s3cret"

// fakePrometheus needs a token, and has Prometheus' limit on the points of one reply.
func fakePrometheus(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }
		const reply = `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`
		switch {
		case r.Header.Get("Authorization") != "Bearer "+secret:
			w.WriteHeader(http.StatusUnauthorized)
		case r.FormValue("query") == "time()":
			fmt.Fprintf(w, reply, "scalar", `1700000007, "1700000007"`)
		case r.FormValue("query") == "nothing":
			fmt.Fprintf(w, reply, "matrix", "")
		case r.FormValue("query") == "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case r.FormValue("query") != "load", (number("end")-number("start"))/number("step") > 11_000:
			http.Error(w, `{"status": "error", "errorType": "bad_data", "error": "parse error"}`, http.StatusBadRequest)
		default:
			var values []string
			for at := number("start"); at <= number("end"); at += number("step") {
				values = append(values, fmt.Sprintf(`[%d, "%d"]`, at, 1+at/60%1000))
			}
			fmt.Fprintf(w, reply, "matrix", `{"metric": {}, "values": [`+strings.Join(values, ",")+"]}")
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAMonthIsFetchedWhole(t *testing.T) {
	sh := commandtest.New(t)
	s := scenario{Trace: traceFlags{Kind: "rate"}}
	sh.Write("auth.yaml", "bearer_token: "+secret)
	q := &s.Trace.Query
	q.URL = fakePrometheus(t).URL
	q.Config = sh.Path("auth.yaml")
	q.Query = "load"
	if err := s.Fetch(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	table, rates, err := s.Trace.rates(0)
	if err != nil || table.Rows != 30*1440+1 || len(rates) != table.Rows {
		t.Fatalf("%d rates, %v", len(rates), err)
	}
	for row, rate := range rates {
		if want := float64(1 + table.Time(row).Unix()/60%1000); rate != want {
			t.Fatalf("row %d is %v, want %v", row, rate, want)
		}
	}
}

func TestARunNeedsItsServerOnlyOnce(t *testing.T) {
	sh := commandtest.New(t)
	server := fakePrometheus(t)
	sh.Write("auth.yaml", "authorization: {credentials: "+secret+"}")
	sh.Write("bad.yaml", secret)
	from := " --prometheus " + server.URL + " --prometheus-config auth.yaml --trace-kind rate --query "
	train := "learner upf --out run --resume-if-exists --since 1h" + from + "load"
	started := sh.Start(train + " --workers 0")
	started.Says("starting")
	started.Kill()

	for flags, want := range map[string]string{
		from + "nothing":                                             "no series matched",
		from + "load{":                                               "parse error",
		from + "moved":                                               "302",
		from + "load --trace-kind counter":                           "sum(rate(",
		from + "load --trace auth.yaml":                              "not both",
		from + "load --since 1y --step 1s":                           "--step must be from 8s",
		from + "load --prometheus-config bad.yaml":                   `bad.yaml is not YAML such as "authorization: {credentials_file: token}"` + "\n",
		from + "load --prometheus 127.0.0.1":                         "needs a URL",
		strings.Replace(from, "//", "//me:pw@", 1) + "x":             "takes no password",
		" --trace-kind rate --query load --prometheus " + server.URL: "401",
		" --prometheus " + server.URL:                                "needs both",
	} {
		sh.Refuses("learner upf"+flags, want)
	}
	sh.Refuses("learner sweep upf"+from+"load", "a sweep takes no --prometheus")
	sh.Refuses(train+" --since 2h", "other settings or inputs")

	policy, _ := os.ReadFile("../../cli/command/testdata/format1/dqn/policy.safetensors")
	sh.Write("theirs/config.yaml", "task: upf\ntrace-kind: rate\nquery: load\nprometheus-config: ../auth.yaml\nprometheus: "+server.URL)
	sh.Write("theirs/policy.safetensors", string(policy))
	for _, line := range []string{"learner resume theirs", "policy eval theirs"} {
		sh.Refuses(line, "may not fetch any")
	}

	server.Close()
	for _, line := range []string{train, "learner resume run"} {
		again := sh.Start(line + " --workers 0")
		again.Says("starting")
		again.Kill()
	}
	_ = fs.WalkDir(os.DirFS(sh.Dir), "run", func(path string, _ fs.DirEntry, _ error) error {
		if text := sh.Read(path) + started.Log(); strings.Contains(text, secret) || strings.Contains(text, server.URL) || strings.Contains(text, "auth.yaml") {
			t.Errorf("%s, or the log, tells of the server", path)
		}
		return nil
	})
}
