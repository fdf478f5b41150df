package placement

import (
	"context"
	"maps"
	"reflect"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// maxHeld bounds a book, since requests for nothing never fill one.
const maxHeld = 10_000

// server implements task.Server.
type server struct {
	choice `embed:""`
}

func (c *server) Endpoints(run string, file *policyfile.File, log hclog.Logger) ([]serve.Endpoint, error) {
	s, m, err := c.open(run, file, log)
	if err != nil {
		return nil, err
	}
	log.Info("placing", "method", m.name)
	example := s.entry("web", &placement.Request{Egress: len(s.Nodes) - 1, Mbps: 10, VNFs: []placement.VNF{{CPU: 1, DelayMS: 2, OutMbps: 5}}}).given
	timed := example
	free := s.model.Whole()
	timed.ArrivalS = new(0.0)
	timed.LifetimeS = new(60.0)

	alone := func(_ context.Context, given *request) (answer, error) {
		r, err := s.resolve(given, network.Find)
		if err != nil {
			return answer{}, err
		}
		hosts, err := s.model.Case(&r, free).Place(given.inTime(m.place))
		return s.answer(&entry{given: *given, Request: r}, hosts, err), nil
	}
	return append(
		[]serve.Endpoint{serve.Post("/place", "Place a request on the network as given. Nothing is reserved.", example, alone)},
		serve.Remembering("/online", "Place a request on what earlier ones have left free, and hold its capacity for its lifetime.", timed,
			serve.Memory{Of: "book", Most: 16, Idle: 365 * 24 * time.Hour}, func() serve.Handler[request, answer] { return s.book(m.place) })...,
	), nil
}

// book returns the handler of one book. A client that retries a request gets the
// same answer for as long as that holds its capacity, and does not take it twice.
func (s *substrate) book(method placement.Method) serve.Handler[request, answer] {
	type booking struct {
		given  request
		answer answer
		untilS float64
	}
	book := s.model.NewBook()
	nowS := 0.0
	held := map[string]booking{}
	return func(_ context.Context, given *request) (answer, error) {
		r, err := s.resolve(given, network.Find)
		if err != nil {
			return answer{}, err
		}
		stay := given.stay()
		switch before, known := held[given.ID.Text]; {
		case known && reflect.DeepEqual(before.given, *given):
			return before.answer, nil
		case known && before.untilS > stay.ArrivalS:
			return answer{}, strictjson.Errorf("id", "is that of another request, which has not left")
		case stay.ArrivalS < nowS:
			return answer{}, strictjson.Errorf("arrival_s", "must be at least %g, that of the last request", nowS)
		}
		nowS = stay.ArrivalS
		c := book.Case(&r, stay)
		if len(held) > 2*book.Held() {
			maps.DeleteFunc(held, func(_ string, b booking) bool { return b.untilS <= nowS })
		}
		if book.Held() == maxHeld {
			return answer{ID: given.ID, Reason: "the book holds as many requests as it can"}, nil
		}
		hosts, err := book.Admit(c, stay, given.inTime(method))
		line := s.answer(&entry{given: *given, Request: r}, hosts, err)
		line.ArrivalS = given.ArrivalS
		line.LifetimeS = given.LifetimeS
		if err == nil && given.ID.Text != "" {
			held[given.ID.Text] = booking{given: *given, answer: line, untilS: nowS + stay.LifetimeS}
		}
		return line, nil
	}
}
