package command

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/task"
)

// The requests are handed straight to the handler, so nothing is sent anywhere.
func TestBeyondLoopbackThePageTakesAKey(t *testing.T) {
	page, query := private(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), &net.TCPAddr{IP: net.IPv6unspecified})
	for _, c := range []struct {
		peer, url string
		want      int
	}{
		{"192.0.2.1:5", "http://learner.example/" + query, 200},
		{"192.0.2.1:5", "http://learner.example/", 403},
		{"192.0.2.1:5", "http://localhost/?key=", 403},
		{"192.0.2.1:5", "http://learner.example/" + query + "x", 403},
		{"127.0.0.1:5", "http://localhost:9090/", 200},
		{"127.0.0.1:5", "http://learner.example/", 403},
	} {
		request, answer := httptest.NewRequest(http.MethodGet, c.url, nil), httptest.NewRecorder()
		request.RemoteAddr = c.peer
		if page.ServeHTTP(answer, request); answer.Code != c.want {
			t.Errorf("%+v got %d", c, answer.Code)
		}
	}
}

type clumsy struct{ task.Evaluator }

func (clumsy) Illustrate(context.Context, *policyfile.File) ([]report.Picture, error) { panic("oops") }

func TestAPanicInDrawingCostsOnlyThePictures(t *testing.T) {
	run := report.Run{Results: &report.Results{Table: &report.Table{Notes: []string{"The verdict."}}}}
	illustrate(t.Context(), clumsy{}, nil, run.Results, hclog.NewNullLogger())
	if page, err := run.Page(); err != nil || !strings.Contains(string(page), "<h1>The verdict.") || !strings.Contains(string(page), "could not be drawn: oops") {
		t.Error(err, string(page))
	}
}
