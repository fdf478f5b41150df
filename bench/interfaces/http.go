package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"
)

var serving = regexp.MustCompile(`at (http://\S+)/$`)

// overHTTP times the server's first example, beside a request that it has nothing to do for.
func overHTTP(d dataset) (t timing, err error) {
	server := d.program("policy serve run --listen 127.0.0.1:0")
	logged, err := server.StderrPipe()
	if err != nil {
		return t, err
	}
	if err := server.Start(); err != nil {
		return t, err
	}
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	var address []string
	for lines := bufio.NewScanner(logged); address == nil; address = serving.FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			return t, errors.New("the server did not start")
		}
	}

	var index struct {
		Endpoints []struct {
			Path    string
			Request json.RawMessage `json:"example_request"`
		}
	}
	text, err := request(http.MethodGet, address[1], nil)
	if err != nil || json.Unmarshal(text, &index) != nil || len(index.Endpoints) == 0 {
		return t, errors.Join(err, errors.New("the server shows no example"))
	}
	first := index.Endpoints[0]
	if t.floor, err = roundTrip(http.MethodGet, address[1]+"/healthz", nil); err == nil {
		t.took, err = roundTrip(http.MethodPost, address[1]+strings.NewReplacer("{", "", "}", "").Replace(first.Path), first.Request)
	}
	return t, err
}

// roundTrip returns the mean of 200.
func roundTrip(method, url string, body []byte) (time.Duration, error) {
	const requests = 200
	start := time.Now()
	for range requests {
		if _, err := request(method, url, body); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / requests, nil
}

func request(method, url string, body []byte) ([]byte, error) {
	r, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s %s", url, response.Status, text)
	}
	return text, err
}
