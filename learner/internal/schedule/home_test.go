package schedule

import (
	"testing"
	"time"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A crowd plays rounds of tickets that each stay with their actor.
type crowd struct {
	*Scheduler
	now     time.Duration
	rng     random.Source
	pace    map[string]time.Duration // of a ticket, by actor
	due     map[*Assignment]time.Duration
	last    map[int]string // by shard: who did its last ticket
	round   int
	replays int
}

func newCrowd() *crowd {
	return &crowd{Scheduler: New(), pace: map[string]time.Duration{}, due: map[*Assignment]time.Duration{}, last: map[int]string{}}
}

func (c *crowd) join(name string, pace time.Duration) {
	c.pace[name] = pace
	c.Heard(c.now, name, 0, false)
}

// play returns how long the last of some rounds of 16 shards took, and counts their replays afresh.
func (c *crowd) play(rounds int) (took time.Duration) {
	c.replays = 0
	for range rounds {
		start := c.now
		for shard := range 16 {
			c.Offer(Key{Round: c.round, Shard: shard})
		}
		for len(c.tickets) > 0 {
			for _, a := range c.Assign(c.now) {
				c.due[a] = c.now + time.Duration(float64(c.pace[a.Actor])*float64(len(a.Copies))*c.rng.Uniform(0.8, 1.2))
			}
			c.now += ms
			c.finish()
		}
		c.round++
		took = c.now - start
	}
	return took
}

func (c *crowd) finish() {
	for _, name := range []string{"a", "b", "c", "d"} {
		a := c.actors[name]
		if a == nil || a.holds == nil || c.due[a.holds] > c.now {
			continue
		}
		copies := a.holds.Copies
		c.Heard(c.now, name, copies[len(copies)-1].Serial, false)
		for _, copied := range copies {
			if !c.Accept(c.now, copied.Serial) {
				continue
			}
			c.Keep(copied.Shard, name)
			if c.last[copied.Shard] != name {
				c.replays++
			}
			c.last[copied.Shard] = name
		}
	}
}

func TestAShardMovesOnlyWhenActorsComeOrGo(t *testing.T) {
	c := newCrowd()
	c.join("a", 10*ms)
	c.join("b", 10*ms)
	c.play(3)
	if c.play(50); c.replays > 0 {
		t.Errorf("two steady actors replayed %d tickets", c.replays)
	}
	c.join("c", 10*ms)
	c.join("d", 10*ms)
	if took := c.play(50); c.replays < 8 || c.replays > 10 || took > 50*ms {
		t.Errorf("two more actors took over %d shards, and a round takes %v", c.replays, took)
	}
	c.Forget("a")
	if took := c.play(50); c.replays < 4 || c.replays > 8 || took > 75*ms {
		t.Errorf("the loss of four shards' home cost %d replays, and a round takes %v", c.replays, took)
	}
}

func TestASlowHomeLosesItsShards(t *testing.T) {
	for _, slow := range []time.Duration{30 * ms, time.Second} {
		c := newCrowd()
		c.join("a", slow)
		c.play(2)
		c.join("b", 10*ms)
		if took := c.play(20); took > 200*ms { // the quick one alone takes 160 ms, give or take a fifth
			t.Errorf("beside an actor that takes %v, a round takes %v", slow, took)
		}
	}
}

func TestAStalledHomeIsNotWaitedFor(t *testing.T) {
	c := newCrowd()
	c.join("a", 10*ms)
	c.join("b", 10*ms)
	c.play(5)
	c.pace["a"] = time.Hour
	if took := c.play(1); took > 400*ms {
		t.Errorf("the round took %v", took)
	}
}
