package learner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe/protocol"
)

const (
	checkpointEvery = 2 * time.Second  // bounds the work that a crash loses, and changes no result
	adviceAfter     = 10 * time.Second // or at the end of a shorter job. A learner gives it once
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
	l.turn.Lock()
	defer l.turn.Unlock()

	ctx, stop := context.WithCancelCause(ctx)
	g := l.openGate(job.Kind, job.Spec, job.Probe, stop)
	l.gate.Store(g)
	defer l.gate.Store(nil)
	complete := make(chan *round[T], job.Lag+1) // in order; no more can have parameters
	var d dispatcher = newShards(g, job.Plan, record.position, method.Read, complete)
	if job.Federation != nil {
		sites := newSites(g, job.Plan, record.position, method.Read, complete)
		sites.exchanger, _ = method.(Exchanger[T])
		d = sites
	}
	start := time.Now()
	listening := make(chan struct{})
	go func() {
		defer close(listening)
		stop(l.listen(ctx, start, d))
	}()
	defer func() {
		stop(nil)
		<-listening
	}()

	before := record.Trained
	saved := start
	p := pace{Plan: job.Plan}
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
		var status Status
		if job.Durable {
			status = d.status()
		} else {
			status = d.publish(time.Since(start), record.position)
		}
		record.Trained = before + time.Since(start) - status.firstTicket
		if err := record.log(metrics, status); err != nil {
			return 0, err
		}
		if job.Durable || time.Since(saved) > checkpointEvery || record.Round == job.Rounds {
			if err := record.save(); err != nil {
				return 0, err
			}
			saved = time.Now()
		}
		if job.Durable {
			d.publish(time.Since(start), record.position)
		}
		if record.Round > first+1 { // the first round waited for actors to start
			p.rounds++
			p.waiting += came.Sub(asked)
			p.learning += time.Since(came)
		}
		l.show(d, record.Round, p)
		if !l.advised && (p.waiting+p.learning > adviceAfter || record.Round == job.Rounds) {
			if advice := p.advice(status, l.Widen); advice != "" {
				l.log.Info(advice)
				l.advised = true
			}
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
