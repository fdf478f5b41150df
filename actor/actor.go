package actor

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/protocol"
)

// keptVersions covers the lag, and a late ticket from the round before.
const keptVersions = 4

// A link is an actor's way to the server.
type link interface {
	Send(subject string, data []byte) error
	Listen(subject string) (unsubscribe func(), err error)
	// Transferring reports whether a large message is on its way in or out.
	Transferring() bool
}

// An actor obeys orders and sends reports. It is given its link and its clock, so tests can drive both.
type actor struct {
	Config
	link link
	now  func() time.Time

	worker      Worker
	params      []*protocol.Params // the latest that it was sent
	inputs      inputs
	unsubscribe func()
	orphaned    time.Time // when to start looking for another learner

	mu      sync.Mutex // the heartbeat reads these while a ticket is being done
	learner string
	state   protocol.Report
}

func newActor(config Config, link link, now func() time.Time) *actor {
	return &actor{
		Config:      config,
		link:        link,
		now:         now,
		unsubscribe: func() {},
		learner:     protocol.Lobby,
		state:       protocol.Report{Run: config.Run},
	}
}

// errFinished ends the loop when the learner has no more work.
var errFinished = errors.New("finished")

// report changes the actor's state and sends it. Answers go only once.
func (a *actor) report(change func(*protocol.Report)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state.Transferring = a.link.Transferring()
	change(&a.state)
	subject := protocol.ReportSubject(a.learner, a.Access.Actor)
	send := func(encoded []byte) error { return a.link.Send(subject, encoded) }
	// Any other failure to send is one more lost message, which the next heartbeat makes good.
	if err := protocol.Encode(&a.state, send); errors.Is(err, broker.ErrTooLarge) {
		for i, answer := range a.state.Answers {
			a.state.Answers[i] = protocol.Answer{Serial: answer.Serial, Failure: err.Error() + ": raise --shards"}
		}
		_ = protocol.Encode(&a.state, send)
	}
	a.state.Answers = nil
	a.state.Took = 0
}

// repeat sends the state as it is.
func (a *actor) repeat() { a.report(func(*protocol.Report) {}) }

// idle is called when no order has come for a while.
func (a *actor) idle() {
	if a.learner != protocol.Lobby && a.now().After(a.orphaned) && !a.link.Transferring() {
		a.Log.Info("the learner has gone quiet; waiting for one")
		a.leave()
	}
}

// quit sends the last report.
func (a *actor) quit() {
	a.report(func(r *protocol.Report) { r.Leaving = true })
	a.dismiss()
}

func (a *actor) obey(message *broker.Message) error {
	from, _ := protocol.Parties(message.Subject)
	if from != a.learner && a.learner != protocol.Lobby {
		return nil
	}
	order, err := protocol.Decode[protocol.Order](message.Data)
	switch {
	case errors.As(err, new(protocol.VersionError)):
		return err
	case err != nil:
		a.Log.Warn("ignored an order", "cause", err)
	case order.Refusal != "":
		return fmt.Errorf("the learner refused this actor: %s", order.Refusal)
	case order.Finished:
		a.Log.Info("the run is finished")
		return errFinished
	case order.Job != nil && order.Job.ID != a.state.Job:
		err = a.join(from, order.Job)
		a.orphaned = a.now().Add(protocol.Silence)
		return err
	case order.JobID == a.state.Job && a.worker != nil:
		a.take(order)
	case from == a.learner: // it has moved on to another job, and will send that
		a.repeat()
	}
	a.orphaned = a.now().Add(protocol.Silence)
	return nil
}

// take acts on an order of the job in hand.
func (a *actor) take(order *protocol.Order) {
	if order.Params != nil {
		a.params = slices.Delete(a.params, 0, max(0, len(a.params)+1-keptVersions))
		a.params = append(a.params, order.Params)
	}
	if order.Input != nil && a.Site == "" { // a site has its own rows
		a.inputs.add(order.Input)
	}
	if len(order.Tickets) > 0 {
		a.do(order.Tickets)
	}
}

// join takes up a job, and shows the learner that it computes the same bits.
func (a *actor) join(learner string, job *protocol.Job) error {
	a.unsubscribe()
	unsubscribe, err := a.link.Listen(protocol.BroadcastSubject(learner))
	if err != nil {
		return err
	}
	a.unsubscribe = unsubscribe
	a.report(func(r *protocol.Report) {
		a.learner = learner
		*r = protocol.Report{Run: a.Run, Job: job.ID}
	})
	var probe []byte
	a.dismiss()
	worker, err := a.Build(job.Kind, job.Spec)
	if err == nil {
		a.worker = worker
		probe, err = Probe(worker)
	}
	if err != nil {
		return fmt.Errorf("cannot take up the learner's %s job: %w", job.Kind, err)
	}
	if job.Kind == protocol.Calls {
		a.params = []*protocol.Params{{}} // it has none to wait for
	}
	a.report(func(r *protocol.Report) { r.Probe = probe })
	a.Log.Info("joined", "job", job.Kind, "as", a.Access.Actor)
	return nil
}

// dismiss lets go of the worker, of any process that it has, and of the job's data.
func (a *actor) dismiss() {
	if closer, ok := a.worker.(io.Closer); ok {
		_ = closer.Close() // its results are in, or no longer wanted
	}
	a.worker = nil
	a.params = nil
	a.inputs = nil
}

func (a *actor) leave() {
	a.unsubscribe()
	a.dismiss()
	a.unsubscribe = func() {}
	a.report(func(r *protocol.Report) {
		a.learner = protocol.Lobby
		*r = protocol.Report{Run: a.Run}
	})
}

// do answers the tickets that it has all the data for. Its report tells the learner what the others lack.
func (a *actor) do(tickets []protocol.Ticket) {
	a.mu.Lock()
	a.state.Serial = tickets[len(tickets)-1].Serial
	a.state.Busy = true
	a.state.LacksParams = false
	a.mu.Unlock()

	var ready []*protocol.Ticket
	var params []*protocol.Params
	var lacksParams bool
	for _, ticket := range tickets {
		i := slices.IndexFunc(a.params, func(p *protocol.Params) bool { return p.Version == ticket.Version })
		if i < 0 {
			lacksParams = true
			continue
		}
		data, found := a.inputs.use(ticket.Input)
		if !found && ticket.Input != protocol.NoInput {
			continue
		}
		ticket.InputData = data
		ready = append(ready, &ticket)
		params = append(params, a.params[i])
	}
	start := a.now()
	answers := a.answerAll(ready, params)
	took := a.now().Sub(start)
	held := a.inputs.trim()
	a.report(func(r *protocol.Report) {
		r.Busy = false
		r.Transferring = false // or the learner would hold back the next ticket until a heartbeat
		r.Answers = answers
		r.Took = took
		r.LacksParams = lacksParams
		r.Inputs = held
	})
}

// answerAll does tickets together if the worker can. If that fails, the first takes the blame, and the rest are done in turn.
func (a *actor) answerAll(tickets []*protocol.Ticket, params []*protocol.Params) (answers []protocol.Answer) {
	if bundler, ok := a.worker.(Bundler); ok && len(tickets) > 1 {
		results, err := attemptAll(bundler, tickets, params)
		if err != nil {
			results = []*protocol.Result{nil}
		}
		for i, result := range results {
			answers = append(answers, a.answer(tickets[i], result, err))
		}
	}
	for i := len(answers); i < len(tickets); i++ {
		result, err := attempt(a.worker, tickets[i], params[i])
		answers = append(answers, a.answer(tickets[i], result, err))
	}
	return answers
}

func (a *actor) answer(ticket *protocol.Ticket, result *protocol.Result, err error) protocol.Answer {
	answer := protocol.Answer{Serial: ticket.Serial, Version: ticket.Version, Result: result}
	a.Watch.Done.Add(1)
	if err != nil {
		a.Watch.Failed.Add(1)
		answer.Failure = err.Error()
		a.Log.Info("a ticket failed", "round", ticket.Round, "shard", ticket.Shard, "cause", err)
	}
	return answer
}
