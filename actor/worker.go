package actor

import (
	"github.com/troupe/troupe/internal/base/panics"
	"github.com/troupe/troupe/protocol"
)

// A Worker does one job's tickets. If it is an io.Closer too, the actor closes it after the last.
type Worker interface {
	// Do returns a result that depends on nothing but its arguments and the job.
	Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error)
	// Known returns the arguments of a ticket that exercises all of Do's arithmetic.
	Known() (*protocol.Ticket, *protocol.Params)
}

// A Bundler is a Worker that does several tickets faster together.
type Bundler interface {
	// DoAll returns what Do would for each ticket, given the parameters of each.
	DoAll(tickets []*protocol.Ticket, params []*protocol.Params) ([]*protocol.Result, error)
}

// Probe returns the hash of a worker's result for its known ticket. An actor
// whose hash is not the learner's would change the weights, and is refused.
func Probe(w Worker) ([]byte, error) {
	ticket, params := w.Known()
	result, err := attempt(w, ticket, params)
	if err != nil {
		return nil, err
	}
	return result.Hash(), nil
}

// attempt turns a simulator's panic into an error, which the learner can show.
func attempt(w Worker, ticket *protocol.Ticket, params *protocol.Params) (result *protocol.Result, err error) {
	defer panics.Recover(&err)
	return w.Do(ticket, params)
}

func attemptAll(b Bundler, tickets []*protocol.Ticket, params []*protocol.Params) (results []*protocol.Result, err error) {
	defer panics.Recover(&err)
	return b.DoAll(tickets, params)
}
