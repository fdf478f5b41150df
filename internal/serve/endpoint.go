// Package serve answers JSON over HTTP, within limits on size and time. It knows
// nothing of tasks or models: it is given Endpoints, which are typed functions.
package serve

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// A Handler answers a request that package strictjson has decoded and checked. Its
// answer is encoded by encoding/json. Any error is the client's fault, and gets a
// 400: make it with strictjson.Errorf, so that it names the field. The context ends
// when the client has gone or its time is up.
type Handler[Request, Answer any] func(ctx context.Context, request *Request) (Answer, error)

// An Endpoint is one thing that a server does. Post and Remembering make them.
type Endpoint struct {
	description
	try func(context.Context) (answer any, err error) // answers the example; nil if there is none
	do  action
}

// Call answers a body without HTTP, for an endpoint that Post made.
func (e Endpoint) Call(ctx context.Context, body []byte) (any, error) { return e.do(ctx, nil, body) }

type action func(ctx context.Context, r *http.Request, body []byte) (answer any, err error)

// decoded returns an action that refuses a body unless it is a Request.
func decoded[Request any](do func(context.Context, *http.Request, *Request) (any, error)) action {
	return func(ctx context.Context, r *http.Request, body []byte) (any, error) {
		request := new(Request)
		if err := strictjson.Decode(body, request); err != nil {
			return nil, err
		}
		return do(ctx, r, request)
	}
}

// description is what GET / says of an endpoint.
type description struct {
	Method  string             `json:"method"`
	Path    string             `json:"path"`
	Help    string             `json:"help"`
	Fields  []strictjson.Field `json:"fields,omitempty"`
	Request any                `json:"example_request,omitempty"`
	Answer  any                `json:"example_answer,omitempty"`
}

// Post returns the endpoint of a handler that keeps nothing between requests, at a
// path such as "/place". Several goroutines call the handler at once.
//
// The server answers the example as it starts, and does not start if that fails.
// GET / shows both, with the request's fields and their "help" tags.
func Post[Request, Answer any](path, help string, example Request, handle Handler[Request, Answer]) Endpoint {
	do := decoded(func(ctx context.Context, _ *http.Request, request *Request) (any, error) { return handle(ctx, request) })
	return Endpoint{
		description: description{Method: http.MethodPost, Path: path, Help: help, Fields: strictjson.Fields[Request](), Request: example},
		do:          do,
		try: func(ctx context.Context) (any, error) {
			body, err := json.Marshal(example) // as a client would send it, and so that the handler has a copy
			if err != nil {
				return nil, err
			}
			return do(ctx, nil, body)
		},
	}
}

// A refusal is an error with a status other than 400.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }
