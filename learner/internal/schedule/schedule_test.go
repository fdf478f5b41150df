package schedule

import (
	"fmt"
	"testing"
	"time"
)

const ms = time.Millisecond

// A script drives a scheduler, and checks what it assigns after each event.
type script struct {
	*testing.T
	*Scheduler
	now  time.Duration
	held map[string]uint64
}

func newScript(t *testing.T, actors ...string) *script {
	s := &script{T: t, Scheduler: New(), held: map[string]uint64{}}
	for _, actor := range actors {
		s.Heard(0, actor, 0, false)
	}
	return s
}

// expect takes assignments written as actor:round.shard.
func (s *script) expect(want ...string) {
	s.Helper()
	var got []string
	for _, a := range s.Assign(s.now) {
		for _, c := range a.Copies {
			s.held[a.Actor] = c.Serial
			got = append(got, fmt.Sprintf("%s:%d.%d", a.Actor, c.Round, c.Shard))
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("at %v: assigned %v, want %v", s.now, got, want)
	}
}

func (s *script) finish(actor string, after time.Duration) (first bool) {
	s.now += after
	s.Heard(s.now, actor, s.held[actor], false)
	return s.Accept(s.now, s.held[actor])
}

func TestTheOldestTicketGoesFirst(t *testing.T) {
	s := newScript(t, "a")
	s.Offer(Key{1, 0})
	s.Offer(Key{0, 1})
	s.expect("a:0.1")
	s.finish("a", ms)
	s.expect("a:1.0")
}

func TestALateTicketGoesToAnotherAndTheFirstResultCounts(t *testing.T) {
	s := newScript(t, "a", "b")
	s.Offer(Key{0, 0})
	s.expect("b:0.0")
	s.finish("b", 100*ms)
	s.Offer(Key{1, 0})
	s.expect("b:1.0")
	s.now += 299 * ms
	s.expect()
	s.now += ms
	s.expect("a:1.0")
	if !s.finish("b", ms) || s.finish("a", ms) || s.Counts != (Counts{Issued: 3, Used: 2, Duplicate: 1}) {
		t.Errorf("%+v", s.Counts)
	}
}

func TestQuickTicketsAreSharedOutInBundles(t *testing.T) {
	s := newScript(t, "a")
	for shard := range 4 {
		s.Offer(Key{0, shard})
		s.expect(fmt.Sprint("a:0.", shard))
		s.finish("a", ms)
	}
	s.Heard(s.now, "b", 0, false)
	for shard := range 4 {
		s.Offer(Key{1, shard})
	}
	s.expect("b:1.0", "b:1.1", "a:1.2", "a:1.3")
}

func TestNoActorIsWokenForTooLittleWork(t *testing.T) {
	s := newScript(t, "a")
	for shard := range 4 {
		s.Offer(Key{0, shard})
		s.expect(fmt.Sprint("a:0.", shard))
		s.finish("a", 3*ms) // most of which it waited for a core
		s.Timed(1, 400*time.Microsecond)
	}
	s.Slack = ms
	s.Timed(1, 3*ms) // and once it lost its core at work
	for _, name := range []string{"b", "c", "d"} {
		s.Heard(s.now, name, 0, false)
	}
	for shard := range 4 {
		s.Offer(Key{1, shard})
	}
	s.expect("d:1.0", "d:1.1", "d:1.2", "c:1.3")
}

func TestOnlyAnActorThatKeepsPaceGetsALongBundle(t *testing.T) {
	for took, want := range map[time.Duration][]string{15 * ms: {"a:2.0", "a:2.1", "a:2.2", "a:2.3"}, 30 * ms: {"a:2.0"}} {
		s := newScript(t, "a")
		for shard := range 4 {
			s.Offer(Key{0, shard})
			s.expect(fmt.Sprint("a:0.", shard))
			s.finish("a", 15*ms)
		}
		s.Offer(Key{1, 0})
		s.expect("a:1.0")
		s.finish("a", took)
		for shard := range 4 {
			s.Offer(Key{2, shard})
		}
		s.expect(want...)
		if len(want) > 1 { // the bundle is late at three times all of its work
			s.Heard(s.now, "b", 0, false)
			s.now += 179 * ms
			s.expect()
			s.now += ms
			s.expect("b:2.0")
		}
	}
}

func TestALostTicketIsIssuedAgain(t *testing.T) {
	s := newScript(t, "a")
	s.Offer(Key{})
	s.expect("a:0.0")
	s.Heard(ms, "a", 0, false) // this crossed the ticket on its way
	s.expect()
	s.now = 1500 * ms
	s.Heard(s.now, "a", 0, false)
	s.expect("a:0.0")
}

func TestASilentActorIsForgotten(t *testing.T) {
	s := newScript(t, "a", "b")
	s.Heard(2*time.Second, "a", 0, false)
	if gone := s.Expire(4 * time.Second); fmt.Sprint(gone) != "[b]" {
		t.Errorf("gone: %v", gone)
	}
	s.Offer(Key{0, 0})
	s.Offer(Key{0, 1})
	s.expect("a:0.0")
}

func TestASlowActorIsBenchedUnlessItIsTheOnlyOne(t *testing.T) {
	s := newScript(t, "slow")
	for round, took := range []time.Duration{100 * ms, time.Second, time.Second} {
		s.Offer(Key{round, 0})
		s.expect(fmt.Sprintf("slow:%d.0", round))
		s.finish("slow", took)
	}
	s.Heard(s.now, "quick", 0, false)
	s.Offer(Key{3, 0})
	s.Offer(Key{3, 1})
	s.expect("quick:3.0")
	s.now += time.Second // the quick one has stalled
	s.expect("slow:3.0")
}

func TestATicketIsHopelessOnlyOnceEveryActorHasFailedIt(t *testing.T) {
	s := newScript(t, "a", "b", "c", "d")
	s.Offer(Key{})
	for _, actor := range []string{"d", "c", "b", "a"} {
		s.expect(actor + ":0.0")
		s.Heard(s.now, actor, s.held[actor], false)
		if s.Refuse(s.now, s.held[actor]) != (actor == "a") {
			t.Fatalf("after %s", actor)
		}
	}
}

func TestATicketIsDeadlyOnlyIfItsActorsStayDead(t *testing.T) {
	for _, returns := range []bool{false, true} {
		s := New()
		name := "first"
		s.Offer(Key{Round: 2})
		for i := range maxLosses {
			now := time.Duration(i) * time.Minute
			if _, deadly := s.Deadly(); deadly {
				t.Fatalf("it is deadly after %d losses", i)
			} else if !returns {
				name += "'"
			}
			s.Heard(now, name, 0, false)
			s.Assign(now)
			s.Expire(now + time.Minute)
		}
		if _, deadly := s.Deadly(); deadly == returns {
			t.Errorf("with an actor that returns: %v, deadly: %v", returns, deadly)
		}
	}
}
