package routing

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Trial sends flows through a whole network, packet by packet. Whoever routes
// them, the same packets are sent at the same times, and the nodes move alike.
//
// A link's time of travel counts in a packet's delay, but does not hold the packet
// back: on a fast backbone, it can be longer than a whole trial.
type Trial struct {
	Network *Network // or, if that is nil,
	Field   Field
	Flows   []Flow
	Burst   float64 // of the flows that state none, every second one sends bursts at this many times its mean rate
	Shape   Shape   // of all the bursts; Geometric if it is empty
	Seconds float64
	Seed    uint64

	slowed float64 // if set, packets are sent and served this many times as seldom
}

const (
	stepS        = 0.1 // how often moving nodes' links are checked
	stepsToRoute = 10  // and after how many checks the flows are routed again
	warmUp       = 20  // the first of this many parts of a trial is not counted
	trialTicks   = 1 << 38
)

// A Steer gives each flow a path of nodes, or none. Each flow's Path is the one that it last gave.
type Steer func(ctx context.Context, n *Network, flows []Flow) ([][]int32, error)

// An Outcome is what became of a trial's packets.
type Outcome struct {
	Sent    int
	Blocked int // by a full queue
	Dropped int // for want of a route, or on a link that had broken
	DelayMS float64
	Late    int // arrived, in a flow whose mean delay was over the limit
	Overdue int // arrived, each after more than the limit
	Moves   int // changes from one route to another
	Offers  int // of a packet to a queue, which is the simulator's work
}

// Loss is the share of the packets that did not arrive.
func (o Outcome) Loss() float64 { return float64(o.Blocked+o.Dropped) / float64(o.Sent) }

// A port is one direction of a link.
type port struct {
	queue
	service, gap float64 // mean ticks: to send a packet, and between those of the link's own load
	next         int64   // when one of those comes
	places       int     // of which the queue holds only as many as it has needed
	broken       bool
	draws        draws
}

// offer is admit for a packet of random length.
func (p *port) offer(now int64) bool {
	service := p.draws.ticks(p.service)
	return p.admit(now, service) || len(p.leaves) < p.places && p.widen().admit(now, service)
}

// widen adds free places, which go before the oldest packet's.
func (p *port) widen() *port {
	free := make([]int64, min(len(p.leaves), p.places-len(p.leaves)))
	p.leaves = slices.Insert(p.leaves, p.oldest, free...)
	return p
}

// A packet is on its way to the first of some ports.
type packet struct {
	ports []*port
	born  int64
	flow  int
}

type sender struct {
	source
	ports         []*port
	draws         draws
	arrived, took int64
	travelMS      float64
	allowed       int64 // the ticks in queues after which a packet is overdue
}

// A run is a Trial under way. The agenda's first slots are the senders', and the rest are packets'.
type run struct {
	*Trial
	Outcome
	limits    Limits
	perSecond float64 // ticks
	flows     []Flow
	senders   []sender
	ports     map[[2]int32]*port
	agenda    agenda
	packets   []packet
	free      []int
}

// Run plays the trial. A path with a link that the limits do not allow counts as none.
func (t *Trial) Run(ctx context.Context, limits Limits, steer Steer) (Outcome, error) {
	r := &run{Trial: t, limits: limits, perSecond: trialTicks / t.Seconds, flows: slices.Clone(t.Flows), ports: map[[2]int32]*port{}}
	for r.agenda.slots() <= len(t.Flows) {
		r.grow()
	}
	r.senders = make([]sender, len(t.Flows))
	for f, flow := range t.Flows {
		s := &r.senders[f]
		burst := flow.Burst
		if !burst.Stated() {
			burst = Burst{PeakToMean: t.Burst, Packets: UsualBurstPackets}.Alternate(f)
		}
		s.source = newSource(r.ticksFor(flow.PacketsPerS), burst, random.New(t.Seed, "bursts", f))
		s.shape = t.Shape
		s.draws.rng = random.New(t.Seed, "packets", f)
		r.schedule(f, 0)
	}

	steps := 1
	if t.Network == nil && t.Field.TopSpeed > 0 {
		steps = int(math.Ceil(t.Seconds / stepS))
	}
	for step := range steps {
		if err := r.move(ctx, step, steer); err != nil {
			return Outcome{}, err
		}
		until := int64(lastTick) // so that every packet ends its journey
		if step < steps-1 {
			until = int64(float64(step+1) * stepS * r.perSecond)
		}
		if err := r.play(until); err != nil {
			return Outcome{}, err
		}
	}

	var took, arrived float64
	for _, s := range r.senders {
		ms := float64(s.took)*1000/r.perSecond + float64(s.travelMS*float64(s.arrived))
		took += ms
		arrived += float64(s.arrived)
		if ms > limits.MaxDelayMS*float64(s.arrived) {
			r.Late += int(s.arrived)
		}
	}
	r.DelayMS = took / arrived
	return r.Outcome, nil
}

// ticksFor returns the mean time between things that come at a rate. One that
// would hardly come in a trial gets a time that cannot overflow.
func (r *run) ticksFor(perS float64) float64 { return min(r.perSecond*max(r.slowed, 1)/perS, 1<<48) }

// move breaks the links that are out of range at a step, and routes the flows if that is due.
func (r *run) move(ctx context.Context, step int, steer Steer) error {
	n := r.Network
	if n == nil {
		places := r.Field.Places(float64(step) * stepS)
		for ends, p := range r.ports {
			p.broken = places[ends[0]].To(places[ends[1]]) > rangeM
		}
		if step%stepsToRoute != 0 {
			return nil
		}
		n = r.Field.Network(places)
	}
	paths, err := steer(ctx, n, r.flows)
	if err != nil {
		return err
	}
	g := newGraph(n, r.limits.Allow)
	for f, path := range paths {
		if step > 0 && r.flows[f].Path != nil && path != nil && !slices.Equal(r.flows[f].Path, path) {
			r.Moves++
		}
		s := &r.senders[f]
		r.flows[f].Path = path
		s.ports = nil
		s.travelMS = 0
		for _, a := range g.arcs(path) {
			s.ports = append(s.ports, r.port([2]int32{g.From[a], g.To[a]}, g.links[a]))
			s.travelMS += g.links[a].TravelMS
		}
		s.allowed = int64(min(max((r.limits.MaxDelayMS-s.travelMS)*r.perSecond/1000, -1), lastTick))
	}
	return nil
}

func (r *run) port(ends [2]int32, l *Link) *port {
	if r.ports[ends] == nil {
		p := &port{queue: queue{leaves: make([]int64, min(l.Queue, 64))}, places: l.Queue, service: min(r.ticksFor(l.PacketsPerS), trialTicks), next: math.MaxInt64}
		p.draws.rng = random.New(r.Seed, "port", int(ends[0]), int(ends[1]))
		if l.Load > 0 {
			p.gap = r.ticksFor(l.Load * l.PacketsPerS)
			p.next = p.draws.ticks(p.gap)
		}
		r.ports[ends] = p
	}
	return r.ports[ends]
}

func (r *run) grow() {
	before := max(r.agenda.slots(), len(r.flows))
	r.agenda = r.agenda.doubled()
	r.packets = append(r.packets, make([]packet, r.agenda.slots()-len(r.packets))...)
	for slot := r.agenda.slots() - 1; slot >= before; slot-- {
		r.free = append(r.free, slot)
	}
}

// schedule sets when a flow sends next.
func (r *run) schedule(f int, now int64) {
	s := &r.senders[f]
	now += s.wait(&s.draws)
	if now < trialTicks {
		r.agenda.set(f, now)
	} else {
		r.agenda.clear(f)
	}
}

// play does what happens up to a tick.
func (r *run) play(until int64) error {
	for {
		now, slot := r.agenda.earliest()
		switch {
		case now > until:
			return nil
		case slot >= len(r.senders):
			if next, goesOn := r.forward(&r.packets[slot], now); goesOn {
				r.agenda.set(slot, next)
			} else {
				r.agenda.clear(slot)
				r.free = append(r.free, slot)
			}
			continue
		}
		r.schedule(slot, now)
		p := packet{ports: r.senders[slot].ports, born: now, flow: slot}
		r.Sent += p.counts()
		next, goesOn := r.forward(&p, now)
		if !goesOn {
			continue
		}
		if len(r.free) == 0 {
			if r.agenda.slots() == 1<<slotBits {
				return errors.New("too many packets are under way to simulate")
			}
			r.grow()
		}
		slot = r.free[len(r.free)-1]
		r.free = r.free[:len(r.free)-1]
		r.packets[slot] = p
		r.agenda.set(slot, next)
	}
}

// counts is 1 for a packet that was sent after the warm-up, and otherwise 0.
func (p *packet) counts() int {
	if p.born < trialTicks/warmUp {
		return 0
	}
	return 1
}

// forward offers a packet to its next port, and returns when it reaches the one after.
func (r *run) forward(p *packet, now int64) (next int64, goesOn bool) {
	if len(p.ports) == 0 || p.ports[0].broken {
		r.Dropped += p.counts()
		return 0, false
	}
	port := p.ports[0]
	// The link's own packets go no further, so they need no events: they catch up here.
	for ; port.next <= now; port.next += port.draws.ticks(port.gap) {
		port.offer(port.next)
		r.Offers++
	}
	r.Offers++
	if !port.offer(now) {
		r.Blocked += p.counts()
		return 0, false
	}
	next = port.last
	p.ports = p.ports[1:]
	if s := &r.senders[p.flow]; len(p.ports) == 0 && p.counts() == 1 {
		s.arrived++
		s.took = s.took + next - p.born
		if next-p.born > s.allowed {
			r.Overdue++
		}
	}
	return next, len(p.ports) > 0
}

// Congest scales the flows until a way of steering loses about a share of their
// packets to full queues, judging by a tenth as many other packets.
func (t *Trial) Congest(ctx context.Context, limits Limits, share float64, steer Steer) error {
	probe := *t
	probe.slowed = 10
	probe.Seed = ^t.Seed
	for stride := 2.0; stride > 1.015; {
		o, err := probe.Run(ctx, limits, steer)
		if err != nil {
			return err
		}
		factor := stride
		if float64(o.Blocked) > share*float64(o.Sent) {
			factor = 1 / stride
		}
		for f := range t.Flows {
			t.Flows[f].PacketsPerS *= factor
		}
		stride = detmath.Pow(stride, 0.6)
	}
	return nil
}
