package upf

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// withStored returns a shell with a run of the default size, which has tuned baselines.
func withStored(t testing.TB) *commandtest.Shell {
	sh := commandtest.New(t)
	sh.Write("run/policy.safetensors", (&commandtest.Shell{Dir: "../../cli/command/testdata/format1"}).Read("upf.safetensors"))
	sh.Write("run/config.yaml", "task: upf\n")
	return sh
}

// readings returns the lines of some seconds of a pool under a rate, as the HPA scales it.
func readings(t testing.TB, rate float32, seconds float64) (lines []string) {
	pool := &upf.Settings{Boot: time.Second, MaxBlocking: 0.01, Slots: 8, MinPods: 2, MaxPods: 100, Session: time.Second, SessionLaw: "exponential", DecideEvery: time.Second}
	hpa := upf.HPA{}.Controller(pool, 0)
	upf.Trial{Settings: pool, Traffic: upf.Traffic{RowSeconds: 30, Rates: []float32{rate, 2 * rate}}, Seconds: seconds}.PlayOne(t.Context(), 0, func(r upf.Reading) int {
		lines = append(lines, fmt.Sprintf(`{"serving": %d, "booting": %d, "sessions": %d, "arrivals": %d, "blocked": %d}`, r.Serving, r.Booting, r.Sessions, r.Arrivals, r.Blocked))
		return hpa(r)
	})
	return lines
}

// servesAsItScales has three clients scale a pool each at once, with refused requests in between.
func servesAsItScales(t *testing.T, top *commandtest.Shell, args string) {
	c, _ := servetest.Start(top, args)
	c.ExamplesHold()
	var clients sync.WaitGroup
	for _, rate := range []float32{30, 50, 200} {
		lines := readings(t, rate, 100)
		path := fmt.Sprint("/scale/pool-", rate)
		want := (&commandtest.Shell{T: t, Dir: top.Dir, Stdin: strings.Join(lines, "\n")}).Start("policy scale " + args).Output()
		clients.Go(func() {
			var got string
			for _, line := range lines {
				got += c.Post(path, line)
				c.Refuses(path, strings.Replace(reading, "300", "1", 1), "blocked", `but "arrivals"`)
			}
			if got != strings.ReplaceAll(want, " ", "") {
				t.Errorf("%s served %q, and scale printed %q", args, got, want)
			}
		})
	}
	clients.Wait()
}

func TestServe(t *testing.T) {
	sh := withStored(t)
	for _, args := range []string{"run", "run/policy.safetensors --method kubernetes"} {
		servesAsItScales(t, sh, args)
	}

	c, server := servetest.Start(sh, "--timeout 7s run --max-pools 1")
	if _, index := c.Do("GET", "/", ""); !strings.Contains(index, `"timeout_s": 7`) {
		t.Errorf("a flag before the run was lost: %s", index)
	}
	for _, fault := range [][4]string{
		{`"booting": 0, `, ``, "booting", "is missing"},
		{`"booting"`, `"boting"`, "boting", `did you mean "booting"?`},
		{`290`, `"many"`, "sessions", `must be a whole number from 0 to 1e+15, not "many"`},
		{`290`, `-1`, "sessions", "not -1"},
		{`290`, `2.5`, "sessions", "not 2.5"},
		{`}`, `,`, "", "is cut off"},
	} {
		c.Refuses("/scale/a", strings.Replace(reading, fault[0], fault[1], 1), fault[2], fault[3])
	}
	c.Refuses("/scale", reading, "pool", "/scale/NAME")
	for _, extreme := range []string{"0", "1e9", "0"} {
		c.Post("/scale/b", strings.ReplaceAll(`{"serving": x, "booting": x, "sessions": x, "arrivals": x, "blocked": x}`, "x", extreme))
	}
	if status, answer := c.Do("POST", "/scale/c", reading); status != http.StatusTooManyRequests {
		t.Errorf("a pool too many got %d %s", status, answer)
	}
	sh.Refuses("policy serve run --listen "+strings.TrimPrefix(c.URL, "http://"), "--listen: ")
	if server.Process.Signal(syscall.SIGTERM) == nil {
		server.Output() // which requires a status of 0
	}
	sh.Refuses("policy serve run --listen 127.0.0.1:0 --method best", "--method must be one of ppo, erlang-b")
	sh.Refuses("policy serve run --listen 8080", "give HOST:PORT")
}

// BenchmarkServe reports the round trip of a decision, from another process over
// loopback, for clients that each keep a connection and a pool of their own.
func BenchmarkServe(b *testing.B) {
	c, _ := servetest.Start(withStored(b), "run")
	lines := readings(b, 250, 1000)
	for _, clients := range []int{1, 4} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			times := make([]time.Duration, b.N)
			var all sync.WaitGroup
			for client := range clients {
				all.Go(func() {
					if err := timeDecisions(c.URL, client, lines, times[client*b.N/clients:(client+1)*b.N/clients]); err != nil {
						b.Error(err)
					}
				})
			}
			all.Wait()
			slices.Sort(times)
			for unit, share := range map[string]float64{"p50-µs": 0.5, "p99-µs": 0.99, "p99.9-µs": 0.999} {
				b.ReportMetric(float64(times[int(share*float64(b.N))])/1e3, unit)
			}
		})
	}
}

func timeDecisions(url string, pool int, lines []string, times []time.Duration) error {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		return err
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for i := range times {
		start := time.Now()
		line := lines[i%len(lines)]
		if _, err := fmt.Fprintf(conn, "POST /scale/%d HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", pool, len(line), line); err != nil {
			return err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		if answer, _ := io.ReadAll(response.Body); !strings.HasPrefix(string(answer), `{"replicas":`) {
			return fmt.Errorf("the server answered %s", answer)
		}
		times[i] = time.Since(start)
	}
	return nil
}
