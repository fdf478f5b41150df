package command

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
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
		request := httptest.NewRequest(http.MethodGet, c.url, nil)
		answer := httptest.NewRecorder()
		request.RemoteAddr = c.peer
		page.ServeHTTP(answer, request)
		if answer.Code != c.want {
			t.Errorf("%+v got %d", c, answer.Code)
		}
	}
}
