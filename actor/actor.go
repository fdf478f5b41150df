// Package actor is the side of Troupe that does tickets: the loop that asks a
// learner for them, and the kinds of work. An actor holds nothing that matters,
// so it may join, leave or die at any time. It meets the learner only in package
// protocol, and names no task.
package actor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/protocol"
)

// Config says which learner to serve, and how.
type Config struct {
	Access broker.Access
	Run    string // the name or ID of a learner; empty for the first that answers
	Site   string // the federated client whose data it holds; empty for an actor that takes any ticket
	Build  func(kind string, spec []byte) (Worker, error)
	Log    hclog.Logger
	Watch  *Watch // optional
}

// A Watch lets other goroutines see how actors are doing.
type Watch struct {
	Done, Failed atomic.Int64 // tickets
	conn         atomic.Pointer[broker.Conn]
}

// Connected reports whether the server is within reach.
func (w *Watch) Connected() bool {
	conn := w.conn.Load()
	return conn != nil && conn.Connected()
}

// keptVersions covers the lag, and a late ticket from the round before.
const keptVersions = 4

type actor struct {
	Config
	name  string
	conn  *broker.Conn
	inbox *broker.Inbox

	worker      Worker
	params      []*protocol.Params // the latest broadcasts
	inputs      inputs
	unsubscribe func()
	orphaned    time.Time // when to start looking for another learner

	mu      sync.Mutex // the heartbeat reads these while a ticket is being done
	learner string
	state   protocol.Report
}

// errFinished ends the loop when the learner has no more work.
var errFinished = errors.New("finished")

// Run does tickets until the run is finished or the context ends, which lets the
// ticket in hand be finished. It waits for a server or a learner that is not
// there, and returns an error if either refuses it.
func Run(ctx context.Context, config Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := &actor{Config: config, name: protocol.ActorName(config.Site, rand.Text()[:10]), learner: protocol.Lobby, unsubscribe: func() {}}
	a.state.Run = config.Run
	a.Access.Actor = a.name
	a.Watch = cmp.Or(config.Watch, new(Watch))
	err := a.connect(ctx)
	if err == nil {
		defer a.conn.Close()
		defer a.dismiss()
		go a.beat(ctx)
		err = a.serve(ctx)
		a.report(func(r *protocol.Report) { r.Leaving = true })
	}
	if errors.Is(err, errFinished) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *actor) connect(ctx context.Context) (err error) {
	for attempt := 0; ctx.Err() == nil; attempt++ {
		if a.conn, err = broker.Connect(a.Access); !errors.Is(err, broker.ErrUnreachable) {
			break
		}
		if attempt == 0 {
			a.Log.Info("waiting for the server", "cause", err)
		}
		time.Sleep(protocol.Heartbeat)
	}
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	a.Watch.conn.Store(a.conn)
	a.inbox = a.conn.NewInbox(1024)
	_, err = a.inbox.Listen(protocol.OrderSubject(protocol.AnyLearner, a.name))
	return err
}

func (a *actor) beat(ctx context.Context) {
	for ticker := time.Tick(protocol.Heartbeat); ctx.Err() == nil; <-ticker {
		a.report(func(*protocol.Report) {})
	}
}

// report changes the actor's state and sends it. Answers go only once.
func (a *actor) report(change func(*protocol.Report)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.state)
	a.state.Receiving = a.inbox.Receiving()
	subject := protocol.ReportSubject(a.learner, a.name)
	send := func(encoded []byte) error { return a.conn.Send(subject, encoded) }
	// Any other failure to send is one more lost message, which the next heartbeat makes good.
	if err := protocol.Encode(&a.state, send); errors.Is(err, broker.ErrTooLarge) {
		for i, answer := range a.state.Answers {
			a.state.Answers[i] = protocol.Answer{Serial: answer.Serial, Failure: err.Error() + ": raise --shards"}
		}
		_ = protocol.Encode(&a.state, send)
	}
	a.state.Answers = nil
}

func (a *actor) serve(ctx context.Context) error {
	a.Log.Info("waiting for a learner", "server", a.Access)
	for {
		message, err := a.inbox.Receive(ctx, protocol.Heartbeat)
		if err != nil {
			return err
		}
		if message != nil {
			if err := a.obey(message); err != nil {
				return err
			}
		} else if a.learner != protocol.Lobby && time.Now().After(a.orphaned) && !a.inbox.Receiving() {
			a.Log.Info("the learner has gone quiet; waiting for one")
			a.leave()
		}
	}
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
		a.orphaned = time.Now().Add(protocol.Silence)
		return err
	case order.JobID == a.state.Job && a.worker != nil:
		a.take(order)
	case from == a.learner: // it has moved on to another job, and will send that
		a.report(func(*protocol.Report) {})
	}
	a.orphaned = time.Now().Add(protocol.Silence)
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
	var err error
	if a.unsubscribe, err = a.inbox.Listen(protocol.BroadcastSubject(learner)); err != nil {
		return err
	}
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
	a.report(func(r *protocol.Report) { r.Probe = probe })
	a.Log.Info("joined", "job", job.Kind, "as", a.name)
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

	var answers []protocol.Answer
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
		answers = append(answers, a.answer(&ticket, a.params[i]))
	}
	held := a.inputs.trim()
	a.report(func(r *protocol.Report) {
		r.Busy = false
		r.Answers = answers
		r.LacksParams = lacksParams
		r.Inputs = held
	})
}

func (a *actor) answer(ticket *protocol.Ticket, params *protocol.Params) protocol.Answer {
	result, err := attempt(a.worker, ticket, params)
	answer := protocol.Answer{Serial: ticket.Serial, Version: ticket.Version, Result: result}
	a.Watch.Done.Add(1)
	if err != nil {
		a.Watch.Failed.Add(1)
		answer.Failure = err.Error()
		a.Log.Info("a ticket failed", "round", ticket.Round, "shard", ticket.Shard, "cause", err)
	}
	return answer
}
