package learner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/learner/internal/schedule"
	"github.com/troupe/troupe/protocol"
)

// lateCall is the soonest that a call goes to a second actor. Calls differ too much for their times to say more.
const lateCall = 5 * time.Second

// Run implements calls.Runner. All calls between two other jobs share one job, which has no spec and no rounds.
// The learner does them itself during another job, after Finish, while it has no actors, and if no message can hold them.
func (l *Learner) Run(ctx context.Context, work *calls.Work, list []calls.Call) error {
	if !l.turn.TryRLock() {
		return calls.RunHere(ctx, work, list)
	}
	defer l.turn.RUnlock()
	if l.finished || !canSend(work, list) {
		return calls.RunHere(ctx, work, list)
	}
	d := l.openCalls()
	b := d.submit(ctx, work, list)
	defer d.withdraw(b)
	select {
	case err := <-b.ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-d.job.Done():
		return context.Cause(d.job)
	}
}

func canSend(work *calls.Work, list []calls.Call) bool {
	tooLarge := func(call calls.Call) bool { return len(call.Argument) > protocol.MaxPayloadBytes }
	return len(work.Shared) <= protocol.MaxPayloadBytes && !slices.ContainsFunc(list, tooLarge)
}

// openCalls returns the dispatcher of the job of calls, which lasts until the next hush.
func (l *Learner) openCalls() *caller {
	l.opening.Lock()
	defer l.opening.Unlock()
	if l.caller != nil && l.caller.job.Err() == nil {
		return l.caller
	}
	ctx, stop := context.WithCancelCause(context.Background())
	d := &caller{
		scheduled: newScheduled(l.openGate(protocol.Calls, nil, protocol.CallsProbe(), stop)),
		job:       ctx,
		start:     time.Now(),
		pending:   map[schedule.Key]*pendingCall{},
		numbers:   map[[32]byte]int{},
	}
	d.scheduler.Patience = lateCall
	if l.Staffed || l.Status().Actors > 0 {
		d.actorsDue = protocol.Silence
	}
	listening := make(chan struct{})
	go func() {
		defer close(listening)
		stop(l.listen(ctx, d.start, d))
	}()
	l.caller = d
	l.gate.Store(d.gate)
	l.hush = func() {
		stop(nil)
		<-listening
		l.gate.CompareAndSwap(d.gate, nil)
	}
	return d
}

// caller is the dispatcher of a job of calls. A call's ticket has its number as both round and shard.
type caller struct {
	scheduled
	job   context.Context
	start time.Time

	submitted int
	pending   map[schedule.Key]*pendingCall
	numbers   map[[32]byte]int // of the inputs, by the ID of their work

	actorsDue time.Duration // until when it waits for its first actor
	here      int           // the calls that the learner is doing itself
}

// A batch is the calls of one Run.
type batch struct {
	ctx     context.Context
	work    *calls.Work
	keys    []schedule.Key
	missing int
	ended   chan error
}

// end tells Run of the batch's first outcome.
func (b *batch) end(err error) {
	select {
	case b.ended <- err:
	default:
	}
}

type pendingCall struct {
	calls.Call
	*batch
	here bool
}

func (d *caller) submit(ctx context.Context, work *calls.Work, list []calls.Call) *batch {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.numbers[work.ID] == protocol.NoInput {
		d.numbers[work.ID] = len(d.numbers) + 1
	}
	b := &batch{ctx: ctx, work: work, missing: len(list), ended: make(chan error, 1)}
	for _, call := range list {
		key := schedule.Key{Round: d.submitted, Shard: d.submitted}
		d.submitted++
		b.keys = append(b.keys, key)
		d.pending[key] = &pendingCall{Call: call, batch: b}
		d.scheduler.Offer(key)
	}
	d.assign(time.Since(d.start))
	return b
}

// withdraw drops what is left of a batch.
func (d *caller) withdraw(b *batch) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range b.keys {
		delete(d.pending, key)
		d.scheduler.Withdraw(key)
	}
}

func (d *caller) publish(time.Duration, position) Status { return d.status() }

func (d *caller) tick(now time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.beat(now) && d.listening(now) {
		for _, actor := range d.scheduler.Expire(now) {
			d.forget(actor)
		}
		if key, found := d.scheduler.Deadly(); found {
			d.fail(fmt.Errorf("a call of %s: %w", d.pending[key].work.Function, ErrDeadly))
		}
	}
	d.assign(now)
}

func (d *caller) assign(now time.Duration) {
	d.Actors = d.scheduler.Actors()
	if d.Actors == 0 && now >= d.actorsDue {
		d.assignHere()
	}
	for _, a := range d.scheduler.Assign(now) {
		var order protocol.Order
		for _, c := range a.Copies {
			call := d.pending[c.Key]
			input := d.numbers[call.work.ID]
			if !slices.Contains(d.inputs[a.Actor], input) {
				d.order(a.Actor, protocol.Order{Input: &protocol.Input{Number: input, Data: codec.Marshal(call.work)}})
			}
			order.Tickets = append(order.Tickets, protocol.Ticket{Serial: c.Serial, Round: c.Round, Input: input, Request: call.Argument})
		}
		d.order(a.Actor, order)
	}
}

// assignHere starts the oldest calls on the learner's idle cores.
func (d *caller) assignHere() {
	if d.here >= parallel.Cores() {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.pending), func(a, b schedule.Key) int { return a.Round - b.Round }) {
		if d.here < parallel.Cores() {
			d.startHere(key)
		}
	}
}

// startHere takes a call from the actors, unless it is finished or taken already.
func (d *caller) startHere(key schedule.Key) {
	call := d.pending[key]
	if call == nil || call.here {
		return
	}
	call.here = true
	d.here++
	d.scheduler.Withdraw(key)
	go d.doHere(key, call)
}

func (d *caller) doHere(key schedule.Key, call *pendingCall) {
	result, err := call.work.Do(call.ctx, call.Argument)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.here--
	if err == nil {
		err = d.accept(key, result)
	}
	if err != nil {
		call.end(err)
	}
	if d.job.Err() == nil {
		d.assign(time.Since(d.start))
	}
}

// accept gives a result to its call, if that still wants one.
func (d *caller) accept(key schedule.Key, result []byte) error {
	call := d.pending[key]
	if call == nil {
		return nil
	}
	if err := call.Accept(result); err != nil {
		return err
	}
	delete(d.pending, key)
	call.missing--
	if call.missing == 0 {
		call.end(nil)
	}
	return nil
}

func (d *caller) receive(now time.Duration, actor string, data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	report := d.admit(now, actor, data, false)
	if report == nil {
		return
	}
	d.takeReport(now, actor, report, d)
}

// settle takes a call's result or failure.
func (d *caller) settle(now time.Duration, actor string, key schedule.Key, answer protocol.Answer) {
	if answer.Result != nil && answer.Result.TooLarge {
		d.startHere(key)
		d.scheduler.Accept(now, answer.Serial)
		return
	}
	call := d.pending[key]
	err := errors.New(answer.Failure)
	if answer.Result != nil {
		err = d.accept(key, answer.Result.Data)
	}
	if err == nil || call == nil {
		if d.scheduler.Accept(now, answer.Serial) {
			d.roll.credit(actor)
		}
		return
	}
	d.log.Warn("refused a result", "actor", actor, "function", call.work.Function, "cause", err)
	if d.scheduler.Refuse(now, answer.Serial) {
		d.scheduler.Withdraw(key)
		call.end(fmt.Errorf("a call of %s fails on every actor: %w", call.work.Function, err))
	}
}
