package serve_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/serve/servetest"
)

type number struct {
	N int `json:"n" range:"0,99"`
}

// address takes the server's from its log.
type address chan string

func (a address) Write(line []byte) (int, error) {
	if url := regexp.MustCompile(`http://[\d.:]+`).Find(line); url != nil {
		a <- string(url)
	}
	return len(line), nil
}

// start returns a client, and a function that stops the server and waits for it.
func start(t *testing.T, timeout time.Duration, endpoints ...serve.Endpoint) (*servetest.Client, func()) {
	ctx, cancel := context.WithCancel(t.Context())
	at := make(address, 1)
	done := make(chan error)
	settings := serve.Settings{Listen: ":0", AllowHost: []string{"Policy.Example"}, MaxRequest: 1, Timeout: timeout}
	go func() {
		done <- serve.Run(ctx, settings, serve.Service{Task: "test", Endpoints: endpoints}, hclog.New(&hclog.LoggerOptions{Output: at}))
	}()
	stop := sync.OnceFunc(func() {
		cancel()
		if <-done != nil {
			t.Error("the server did not stop cleanly")
		}
	})
	select {
	case url := <-at:
		t.Cleanup(stop)
		if !strings.HasPrefix(url, "http://127.0.0.1:") {
			t.Fatalf("without a host, the server is at %s", url)
		}
		return &servetest.Client{TB: t, URL: url}, stop
	case err := <-done:
		t.Fatal(err)
		return nil, nil
	}
}

var double = serve.Post("/double", "Double it.", number{2}, func(_ context.Context, r *number) (number, error) {
	if r.N == 66 {
		panic("a fault of ours")
	}
	r.N *= 2
	return *r, nil
})

func TestRequests(t *testing.T) {
	c, _ := start(t, time.Minute, double)
	c.ExamplesHold()
	const one, full = `{"n": 1}`, 1<<20 - len(`{"n": 1}`)
	for _, r := range []struct {
		method, path, body string
		headers            []string
		status             int
		want               string
	}{
		{"POST", "/double", one, nil, 200, `{"n":2}`},
		{"POST", "/double", "\ufeff" + one + "\r\n", nil, 200, `{"n":2}`},
		{"POST", "/double", strings.Repeat(" ", full) + one, nil, 200, `{"n":2}`},
		{"POST", "/double", `{"n": 100}`, nil, 400, `"field":"n"`},
		{"POST", "/double", "", nil, 400, "is empty"},
		{"POST", "/double?n=3", one, nil, 400, "after a ?"},
		{"POST", "/double", `{"<script>": 1}`, nil, 400, `\u003cscript\u003e`},
		{"POST", "/double", `{"n": 66}`, nil, 500, "its log says why"},
		{"GET", "/double", "", nil, 405, "takes POST"},
		{"POST", "/triple", one, nil, 404, "has POST /double"},
		{"GET", "/healthz", "", []string{"Host", "any.example"}, 200, "ok"},
		{"GET", "/", "", []string{"Sec-Fetch-Site", "none", "Host", "localhost:80"}, 200, `"max_request_bytes": 1048576`},
		{"POST", "/double", one, []string{"Host", "policy.example:8080"}, 200, `{"n":2}`},
		{"POST", "/double", one, []string{"Host", "[::1]:8080"}, 200, `{"n":2}`},
		{"POST", "/double", one, []string{"Origin", "https://site.example"}, 403, "web pages"},
		{"POST", "/double", one, []string{"Origin", "null"}, 403, "web pages"},
		{"OPTIONS", "/double", "", []string{"Origin", "http://localhost:3000"}, 403, "web pages"},
		{"GET", "/", "", []string{"Sec-Fetch-Site", "cross-site"}, 403, "web pages"},
		{"GET", "/", "", []string{"Host", "site.example"}, 403, "--allow-host"},
	} {
		if status, answer := c.Do(r.method, r.path, r.body, r.headers...); status != r.status || !strings.Contains(answer, r.want) {
			t.Errorf("%s %s %.20q %v got %d %s", r.method, r.path, r.body, r.headers, status, answer)
		}
	}
}

// raw sends the end of a request's head and whatever follows, and returns the status.
func raw(t *testing.T, c *servetest.Client, rest string) int {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go func() { _, _ = io.WriteString(conn, "POST /double HTTP/1.1\r\nHost: localhost\r\n"+rest) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode
}

func TestSizeIsLimited(t *testing.T) {
	c, _ := start(t, time.Minute, double)
	if status := raw(t, c, "Content-Length: 1048577\r\n\r\n"); status != 413 {
		t.Errorf("a large request got %d before its body was sent", status)
	}
	for range 10 { // more than can be held at once, so each must give up its place
		if status := raw(t, c, "Transfer-Encoding: chunked\r\n\r\n100001\r\n"+strings.Repeat(" ", 1<<20+1)+"\r\n0\r\n\r\n"); status != 413 {
			t.Fatalf("a large request in chunks got %d", status)
		}
	}
}

// held returns an endpoint that says when it has been called, and does not answer until it is let go.
func held() (e serve.Endpoint, called, letGo chan struct{}) {
	called = make(chan struct{}, 1)
	letGo = make(chan struct{})
	return serve.Post("/hold", "Wait.", number{}, func(_ context.Context, r *number) (number, error) {
		if r.N > 0 {
			called <- struct{}{}
			<-letGo
		}
		return *r, nil
	}), called, letGo
}

func TestTimeIsLimited(t *testing.T) {
	hold, _, letGo := held()
	defer close(letGo)
	c, _ := start(t, 500*time.Millisecond, double, hold)
	if status, answer := c.Do("POST", "/hold", `{"n": 1}`); status != 503 || !strings.Contains(answer, "--timeout of 500ms") {
		t.Errorf("slow work got %d %s", status, answer)
	}
	if status := raw(t, c, "Content-Length: 8\r\n\r\n{"); status != 408 {
		t.Errorf("a slow client got %d", status)
	}
}

func TestStoppingAnswersWhatIsInHand(t *testing.T) {
	hold, called, letGo := held()
	c, stop := start(t, time.Minute, hold)
	var both sync.WaitGroup
	both.Go(func() { c.Post("/hold", `{"n": 1}`) })
	<-called
	both.Go(stop)
	for status := 200; status == 200; { // until it takes no more
		status, _ = c.Do("GET", "/healthz", "")
	}
	close(letGo)
	both.Wait()
}

func sums(m serve.Memory) []serve.Endpoint {
	return serve.Remembering("/sum", "Add it.", number{1}, m, func() serve.Handler[number, int] {
		sum := 0
		return func(_ context.Context, r *number) (int, error) {
			if r.N == 13 {
				return 0, strictjson.Errorf("n", "is unlucky")
			}
			sum += r.N
			return sum, nil
		}
	})
}

func TestEachNameHasItsOwnState(t *testing.T) {
	c, _ := start(t, time.Minute, sums(serve.Memory{Of: "tally", Most: 5, Idle: time.Hour})...)
	c.Refuses("/sum", `{"n": 1}`, "tally", "post to /sum/NAME")
	c.Refuses("/sum/"+strings.Repeat("x", 254), `{"n": 1}`, "tally", "past the limit")
	c.Refuses("/sum/never", `{"n": 13}`, "n", "unlucky") // and so takes no room
	var clients sync.WaitGroup
	for n := 1; n <= 4; n++ {
		clients.Go(func() {
			for i := 1; i <= 50; i++ {
				c.Post("/sum/shared", `{"n": 1}`)
				if got := c.Post(fmt.Sprint("/sum/own", n), fmt.Sprintf(`{"n": %d}`, n)); got != fmt.Sprintln(i*n) {
					t.Errorf("%d times %d came to %s", i, n, got)
				}
			}
		})
	}
	clients.Wait()
	c.Refuses("/sum/shared", `{"n": 13}`, "n", "unlucky")
	if got := c.Post("/sum/shared", `{"n": 0}`); got != "200\n" {
		t.Errorf("the shared sum is %s", got)
	}
	if status, answer := c.Do("POST", "/sum/sixth", `{"n": 1}`); status != 429 {
		t.Errorf("one name too many got %d %s", status, answer)
	}
	if _, answer := c.Do("DELETE", "/sum/shared", ""); answer != `{"forgotten":true}`+"\n" || c.Post("/sum/shared", `{"n": 1}`) != "1\n" {
		t.Errorf("DELETE answered %s, or did not forget", answer)
	}
}

func TestTheLongestSilentGivesWay(t *testing.T) {
	c, _ := start(t, time.Minute, sums(serve.Memory{Of: "tally", Most: 2})...)
	var got string
	for name := range strings.FieldsSeq("a b a c a b") {
		got += c.Post("/sum/"+name, `{"n": 1}`)
	}
	if got != "1\n1\n2\n1\n3\n1\n" {
		t.Errorf("the sums were %q", got)
	}
}
