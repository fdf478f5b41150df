// Package servetest runs "policy serve" as a real process on loopback, for tests.
package servetest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// A Client talks to one server. Several goroutines may use it.
type Client struct {
	testing.TB
	URL string // without a final slash
}

// Start serves with some arguments, the run first, until the test ends.
func Start(sh *commandtest.Shell, args string) (*Client, *commandtest.Process) {
	sh.Helper()
	p := sh.Start("policy serve " + args + " --listen 127.0.0.1:0")
	return &Client{TB: sh.T, URL: p.Says(`at (http://\S+)/\n`)}, p
}

// Do sends a request with some headers, each a name and then its value. The status is 0 if that fails.
func (c *Client) Do(method, path, body string, headers ...string) (status int, answer string) {
	c.Helper()
	r, err := http.NewRequestWithContext(c.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// Get is Do for a page, and requires that the server answers.
func (c *Client) Get(path string, headers ...string) (status int, page string) {
	c.Helper()
	status, page = c.Do(http.MethodGet, path, "", headers...)
	if status == 0 {
		c.Fatal(page)
	}
	return status, page
}

// Post returns an answer, with its newline, and requires a 200.
func (c *Client) Post(path, body string) string {
	c.Helper()
	status, answer := c.Do(http.MethodPost, path, body)
	if status != http.StatusOK {
		c.Errorf("%s answered %.200s with %d %s", path, body, status, answer)
	}
	return answer
}

// Refuses requires a 400 that names a field, and has the wanted text.
func (c *Client) Refuses(path, body, field, want string) {
	c.Helper()
	var fault struct{ Error, Field string }
	status, answer := c.Do(http.MethodPost, path, body)
	if json.Unmarshal([]byte(answer), &fault) != nil || status != http.StatusBadRequest || fault.Field != field || !strings.Contains(fault.Error, want) {
		c.Errorf("%s answered %.200s with %d %s, want a 400 for %q with %q", path, body, status, answer, field, want)
	}
}

// ExamplesHold requires that each example of GET / gets the answer that is shown with it.
func (c *Client) ExamplesHold() {
	c.Helper()
	var index struct {
		Endpoints []struct {
			Path    string
			Request json.RawMessage `json:"example_request"`
			Answer  json.RawMessage `json:"example_answer"`
		}
	}
	if _, text := c.Do(http.MethodGet, "/", ""); json.Unmarshal([]byte(text), &index) != nil || len(index.Endpoints) == 0 || index.Endpoints[0].Request == nil {
		c.Fatalf("GET / gave %s", text)
	}
	for _, e := range index.Endpoints {
		if want, _ := json.Marshal(e.Answer); e.Request != nil {
			if got := c.Post(strings.NewReplacer("{", "", "}", "").Replace(e.Path), string(e.Request)); got != string(want)+"\n" {
				c.Errorf("the example of %s is answered with %s, and shown with %s", e.Path, got, want)
			}
		}
	}
}
