// Package learner is the side of Troupe that owns the model: the round loop,
// checkpoints, and the updates. It hands out tickets, combines their results in
// shard order, and broadcasts the parameters. It meets actors only in package
// protocol, and names no task.
package learner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/protocol"
)

// A Method is a way of learning from results, which it reads as values of T.
type Method[T any] interface {
	// Params returns the current parameters, in memory that will not change.
	Params() []byte
	// Read decodes a result, and returns an error if it is not safe to learn
	// from. It may run during Update, and so must not touch the state.
	Read(from Origin, data []byte) (T, error)
	// Update learns from a round's results, which are in the order of their
	// shards or sites. A federation that missed its quorum gives it none.
	Update(round int, results []T) ([]Metric, error)
	// State returns a pointer to all that Update changes, for checkpoints.
	State() any
}

// An Origin says which ticket a result answers.
type Origin struct {
	Round, Shard int
	Site         string // in a federation, in place of Shard
}

// A Metric is one figure in the record of a round.
type Metric struct {
	Name  string
	Value float64
}

// A Job is one model's training.
type Job struct {
	Kind  string // names the actors' worker
	Spec  []byte // what that is built from: all the settings and inputs
	Probe []byte // the hash of the worker's result for its known ticket
	Plan

	Dir      string // for the checkpoint and metrics.jsonl
	Progress func(rounds int, metrics []Metric)
}

// A Plan is the part of a job that says which tickets there are.
type Plan struct {
	Rounds, Shards int
	Lag            int // round r uses the parameters that have learnt from r − Lag rounds

	// Async gives up reproducibility so as never to wait. Each result is a round of
	// its own, in the order of arrival, and tickets use the newest parameters. A
	// result that would be more than Lag rounds old when learnt from is dropped.
	Async bool
	// Federation, if set, gives the tickets to sites, and Shards and Lag are 0.
	Federation *Federation
}

// versions is how many versions of the parameters tickets can be using.
func (p Plan) versions() int {
	if p.Async {
		return 1
	}
	return p.Lag + 1
}

// A Learner runs jobs, one at a time, on whichever actors come.
type Learner struct {
	ID     string // which an actor can ask for, like the name
	Shared bool   // whether other learners may be using the same server
	Widen  string // the flag that makes more shards, if there is one
	name   string
	conn   *broker.Conn
	inbox  *broker.Inbox
	log    hclog.Logger
	jobs   int
	hush   func() // ends the last repeat
	status atomic.Pointer[func() Status]
	gate   atomic.Pointer[gate] // of the job that is running
}

// New returns a learner that actors can find by name.
func New(conn *broker.Conn, name string, log hclog.Logger) (*Learner, error) {
	l := &Learner{ID: rand.Text()[:12], name: name, conn: conn, inbox: conn.NewInbox(1 << 14), log: log, hush: func() {}}
	for _, learner := range []string{l.ID, protocol.Lobby} {
		if _, err := l.inbox.Listen(protocol.ReportSubject(learner, protocol.AnyActor)); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Status may be called from any goroutine.
func (l *Learner) Status() Status {
	if status := l.status.Load(); status != nil {
		return (*status)()
	}
	return Status{}
}

// show makes Status give a dispatcher's figures as they change, and the rest as they are now.
func (l *Learner) show(d dispatcher, round int, p pace) {
	status := func() Status {
		s := d.status()
		s.Round, s.Rounds, s.Waiting, s.Learning, s.Useful = round, p.Rounds, p.waiting, p.learning, min(p.wanted(s.work), p.Shards)
		return s
	}
	l.status.Store(&status)
}

// Finish tells the actors that there will be no more jobs.
func (l *Learner) Finish() { l.repeat(&protocol.Order{Finished: true}) }

// repeat broadcasts an order with each heartbeat while there is no job, so that
// actors neither miss it nor take the learner for gone.
func (l *Learner) repeat(order *protocol.Order) {
	l.hush()
	ctx, hush := context.WithCancel(l.conn.Context())
	l.hush, _ = hush, l.send("", order)
	go func() {
		for range time.Tick(protocol.Heartbeat) {
			if ctx.Err() != nil {
				return
			}
			_ = l.send("", order)
		}
	}()
}

// send gives an order to one actor, or to all. It fails only if trying again
// cannot help: any other order may be lost, and will be repeated.
func (l *Learner) send(actor string, order *protocol.Order) error {
	subject := protocol.BroadcastSubject(l.ID)
	if actor != "" {
		subject = protocol.OrderSubject(l.ID, actor)
	}
	if err := l.conn.Send(subject, protocol.Encode(order)); errors.Is(err, broker.ErrTooLarge) {
		return err
	}
	return nil
}

const (
	checkpointEvery = 2 * time.Second  // bounds the work that a crash loses, and changes no result
	firstAdvice     = 10 * time.Second // and then at twice the time before, and at the end
)

// Train runs a job to its last round, from the checkpoint in its folder if there
// is one. It returns the time from first ticket to last update, over all
// resumes. However it ends, it leaves a checkpoint to resume from.
func Train[T any](ctx context.Context, l *Learner, job Job, method Method[T]) (time.Duration, error) {
	record, err := openRecord(job, method, l.log)
	if err != nil {
		return 0, err
	}
	defer record.close()

	l.jobs++
	l.hush()
	ctx, stop := context.WithCancelCause(ctx)
	g := &gate{
		job: &protocol.Job{ID: fmt.Sprint(l.ID, "-", l.jobs), Kind: job.Kind, Spec: job.Spec}, probe: job.Probe,
		runs: []string{"", l.name, l.ID}, shared: l.Shared, send: l.send, fail: stop, log: l.log, offered: map[string]time.Duration{},
	}
	l.gate.Store(g)
	defer l.gate.Store(nil)
	complete := make(chan *round[T], job.Lag+1) // in order; no more can have parameters
	var d dispatcher = newShards(g, job.Plan, record.position, method.Read, complete)
	if job.Federation != nil {
		d = newSites(g, job.Plan, record.position, method.Read, complete)
	}
	start, listening := time.Now(), make(chan struct{})
	go func() {
		defer close(listening)
		stop(l.listen(ctx, start, d))
	}()
	defer func() {
		stop(nil)
		<-listening
	}()

	before, saved, advise, p := record.Trained, start, firstAdvice, pace{Plan: job.Plan}
	l.show(d, record.Round, p)
	for first := record.Round; record.Round < job.Rounds; {
		job.Progress(record.Round, record.latest)
		asked := time.Now()
		var r *round[T]
		select {
		case r = <-complete:
		case <-ctx.Done():
			return 0, errors.Join(context.Cause(ctx), record.save())
		}
		came := time.Now()
		metrics, err := method.Update(record.Round, r.results)
		if err != nil {
			return 0, fmt.Errorf("round %d: %w", record.Round, err) // the state is spoilt, so the last checkpoint stays
		}
		record.advance(job.versions(), method.Params(), r.snapshots)
		status := d.publish(time.Since(start), record.position)
		record.Trained = before + time.Since(start) - status.firstTicket
		if err := record.log(metrics, status); err != nil {
			return 0, err
		}
		if time.Since(saved) > checkpointEvery || record.Round == job.Rounds {
			if err := record.save(); err != nil {
				return 0, err
			}
			saved = time.Now()
		}
		if record.Round > first+1 { // the first round waited for actors to start
			p.rounds, p.waiting, p.learning = p.rounds+1, p.waiting+came.Sub(asked), p.learning+time.Since(came)
		}
		l.show(d, record.Round, p)
		if p.waiting+p.learning > advise || record.Round == job.Rounds {
			if advice := p.advice(status, l.Widen); advice != "" {
				l.log.Info(advice)
			}
			advise = 2 * (p.waiting + p.learning)
		}
	}
	job.Progress(record.Round, record.latest)
	l.repeat(&protocol.Order{JobID: g.job.ID})
	return record.Trained, nil
}

// listen feeds reports and the passing of time to a dispatcher.
func (l *Learner) listen(ctx context.Context, start time.Time, d dispatcher) error {
	const tickEvery = 20 * time.Millisecond
	for ticked := -tickEvery; ; {
		if now := time.Since(start); now-ticked >= tickEvery {
			d.tick(now)
			ticked = now
		}
		message, err := l.inbox.Receive(ctx, tickEvery)
		if err != nil {
			return err
		}
		if message != nil {
			_, actor := protocol.Parties(message.Subject)
			d.receive(time.Since(start), actor, message.Data)
		}
	}
}
