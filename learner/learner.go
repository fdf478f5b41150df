// Package learner is the side of Troupe that owns the model: the round loop,
// checkpoints, and the updates. It hands out tickets, combines their results in
// shard order, and broadcasts the parameters. It meets actors only in package
// protocol, and names no task.
package learner

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/protocol"
)

// A Learner runs jobs, one at a time, on whichever actors come.
type Learner struct {
	ID      string // which an actor can ask for, like the name
	Shared  bool   // whether other learners may be using the same server
	Widen   string // the flag that makes more shards, if there is one
	Staffed bool   // whether actors have been started for it, and so are worth waiting for

	name    string
	conn    *broker.Conn
	inbox   *broker.Inbox
	log     hclog.Logger
	jobs    int
	advised bool
	hush    func() // ends the last repeat, or the job of calls
	status  atomic.Pointer[func() Status]
	gate    atomic.Pointer[gate] // of the job that is running

	turn     sync.RWMutex // which calls share, and any other job has alone
	finished bool
	opening  sync.Mutex
	caller   *caller // of the last job of calls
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
		s.Round = round
		s.Rounds = p.Rounds
		s.Waiting = p.waiting
		s.Learning = p.learning
		s.Useful = min(p.wanted(s.work), p.Shards)
		return s
	}
	l.status.Store(&status)
}

// Finish tells the actors that there will be no more jobs.
func (l *Learner) Finish() {
	l.turn.Lock()
	defer l.turn.Unlock()
	l.finished = true
	l.repeat(&protocol.Order{Finished: true})
}

// repeat broadcasts an order with each heartbeat while there is no job, so that
// actors neither miss it nor take the learner for gone.
func (l *Learner) repeat(order *protocol.Order) {
	l.hush()
	ctx, hush := context.WithCancel(l.conn.Context())
	l.hush = hush
	_ = l.send("", order) // a failure is one more lost message, which the next heartbeat makes good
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
	err := protocol.Encode(order, func(encoded []byte) error { return l.conn.Send(subject, encoded) })
	if errors.Is(err, broker.ErrTooLarge) {
		return err
	}
	return nil
}
