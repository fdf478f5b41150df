package broker

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/troupe/troupe/protocol"
)

// maxMessageBytes is the most bytes that Send takes and that an Inbox puts together.
const maxMessageBytes = protocol.MaxMessageBytes

// A message too large for the server goes in parts, in order, each with this
// header: an ID, the part's offset and the message's length.
const (
	partHeader = "Troupe-Part"
	partFormat = "%s %d %d"
	headerRoom = 256
)

// ErrTooLarge is the error of Send that trying again cannot mend.
var ErrTooLarge = fmt.Errorf("a message is over the limit of %d MiB", maxMessageBytes>>20)

// Send publishes data, at most once. It returns ErrTooLarge for over 256 MiB.
func (c *Conn) Send(subject string, data []byte) error {
	if len(data) > maxMessageBytes {
		return ErrTooLarge
	}
	size := max(int(c.nats.MaxPayload())-headerRoom, headerRoom)
	if len(data) <= size {
		return c.nats.Publish(subject, data)
	}
	id := fmt.Sprint(c.id, c.large.Add(1))
	for at := 0; at < len(data); at += size {
		header := nats.Header{partHeader: {fmt.Sprintf(partFormat, id, at, len(data))}}
		part := nats.Msg{Subject: subject, Header: header, Data: data[at:min(at+size, len(data))]}
		if err := c.nats.PublishMsg(&part); err != nil {
			return err
		}
	}
	return nil
}

// A Message is what Send sent.
type Message struct {
	Subject string
	Data    []byte
}

// An Inbox receives from several subjects, keeping each sender's order. It is
// for one goroutine, but for Receiving.
type Inbox struct {
	conn     *Conn
	queue    chan *nats.Msg
	timer    *time.Timer
	partials map[string]*partial       // by subject, so a sender can hold only one
	lastPart atomic.Pointer[time.Time] // when it came, unless a whole message has come since
}

type partial struct {
	id    string
	data  []byte
	heard time.Time
}

// NewInbox returns an inbox that drops whatever arrives while it holds capacity
// unread messages.
func (c *Conn) NewInbox(capacity int) *Inbox {
	return &Inbox{conn: c, queue: make(chan *nats.Msg, capacity), timer: time.NewTimer(0), partials: map[string]*partial{}}
}

// Listen adds a subject, until stop is called.
func (in *Inbox) Listen(subject string) (stop func(), err error) {
	subscription, err := in.conn.nats.ChanSubscribe(subject, in.queue)
	return func() { _ = subscription.Unsubscribe() }, err
}

// Receive returns the next whole message, or nil if patience runs out first. It
// fails when the context ends, or the connection has failed for good.
func (in *Inbox) Receive(ctx context.Context, patience time.Duration) (*Message, error) {
	in.timer.Reset(patience)
	for ctx.Err() == nil {
		select {
		case m := <-in.queue:
			data, whole := in.assemble(m)
			if whole {
				in.lastPart.Store(nil)
				return &Message{Subject: m.Subject, Data: data}, nil
			}
			in.lastPart.Store(new(time.Now()))
		case <-in.timer.C:
			return nil, nil
		case <-in.conn.open.Done():
			return nil, context.Cause(in.conn.open)
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// Receiving reports whether the parts of a large message are arriving. On a slow
// link they hold up all else that its sender says.
func (in *Inbox) Receiving() bool {
	last := in.lastPart.Load()
	return last != nil && time.Since(*last) < protocol.Silence
}

// assemble adds a part to its message. One that misses a part is dropped.
func (in *Inbox) assemble(m *nats.Msg) (data []byte, whole bool) {
	header := m.Header.Get(partHeader)
	if header == "" {
		return m.Data, true
	}
	for subject, p := range in.partials {
		if time.Since(p.heard) > time.Minute {
			delete(in.partials, subject)
		}
	}
	var id string
	var at, length int
	_, err := fmt.Sscanf(header, partFormat, &id, &at, &length)
	p := in.partials[m.Subject]
	delete(in.partials, m.Subject)
	if at == 0 {
		p = &partial{id: id}
	}
	if err != nil || p == nil || p.id != id || len(p.data) != at || length > maxMessageBytes {
		return nil, false
	}
	p.data = append(p.data, m.Data...)
	p.heard = time.Now()
	if len(p.data) < length {
		in.partials[m.Subject] = p
	}
	return p.data, len(p.data) == length
}
