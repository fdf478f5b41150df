package routing

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A demand is what some flows ask of a link.
type demand struct {
	Mix
	extra float64 // packets a second by which their peaks are over their means
	tag   uint64  // which flows they are: the sum of a random number for each
}

// A leg is a flow as it reaches a link.
type leg struct {
	demand
	exposure Exposure
}

func newLeg(f int, rate float64, b Burst) leg {
	tag := random.New(0, "flow", f)
	exposure := b.Exposure(rate)
	return leg{demand: demand{Mix: MixOf(rate, b), extra: exposure[ExtraRate], tag: tag.Uint64()}, exposure: exposure}
}

func (s *settlement) leg(f int, a int32) *leg {
	if int(s.From[a]) == s.flows[f].Source {
		return &s.legs[f][0]
	}
	return &s.legs[f][1]
}

func (d *demand) add(other *demand) {
	d.Add(&other.Mix)
	d.extra += other.extra
	d.tag += other.tag
}

// load is all that a link is offered, with some headroom.
func (d *demand) load(l *Link, headroom float64) float64 {
	return l.Load + (d.Rate+float64(headroom*d.extra))/l.PacketsPerS
}

// A quote is what would come of putting one more flow on an arc.
type quote struct {
	tag                   uint64  // of the arc's demand with that flow, for which alone it holds
	addedLoss, addedDelay float64 // each times the packets a second, over all the arc's flows
	ownDelay              float64
	ownVariance           float64
	delay                 Figure
}

// keptQuotes bounds the flows × arcs for which each flow keeps its own quotes. Most arcs
// do not change from one of a flow's turns to the next, and a quote is most of a turn's work.
const keptQuotes = 1 << 19

// scratch is the memory in which a settlement works out prices.
type scratch struct {
	situations []Situation
	fresh      []Crossing
	stale      []int32
	kept       []quote   // by flow and then by arc, or by arc alone
	quotes     []quote   // by arc, for the flow that was last priced
	concern    []float64 // by arc: what that flow would add to its users' risks
	others     []int32
}

func newScratch(arcs int) scratch {
	return scratch{
		situations: make([]Situation, arcs),
		fresh:      make([]Crossing, arcs),
		concern:    make([]float64, arcs),
	}
}

// situate describes an arc under a demand.
func (s *settlement) situate(at *Situation, a int32, d *demand) {
	m := &s.method.Margins
	at.Link = s.links[a]
	at.Mix = d.Mix
	at.Loss, at.Delay = s.curves[a].at(d.load(at.Link, m.LossHeadroom))
	if m.DelayHeadroom != m.LossHeadroom {
		_, at.Delay = s.curves[a].at(d.load(at.Link, m.DelayHeadroom))
	}
}

// cross fills in the crossings of some situations, with their delays in milliseconds.
func (s *settlement) cross(situations []Situation, crossings []Crossing) {
	if s.method.Bursts != nil {
		s.method.Bursts.Cross(situations, crossings)
	}
	for i := range situations {
		at := &situations[i]
		c := &crossings[i]
		if s.method.Bursts == nil {
			c.Loss = Figure{Base: at.Loss, Most: at.Loss}
			c.Delay.Base = at.Delay*1000/at.Link.PacketsPerS + at.Link.TravelMS
			c.Delay.Most = c.Delay.Base
			continue
		}
		serviceMS := 1000 / at.Link.PacketsPerS
		c.Delay.toMS(serviceMS, at.Link.TravelMS)
		c.Tail.toMS(serviceMS, at.Link.TravelMS)
		c.Wander *= serviceMS / math.Sqrt(at.Link.PacketsPerS)
	}
}

func (f *Figure) toMS(serviceMS, travelMS float64) {
	f.Base = float64(f.Base*serviceMS) + travelMS
	f.Most = float64(f.Most*serviceMS) + travelMS
	for k := range f.Per {
		f.Per[k] *= serviceMS
	}
}

// refresh works out some arcs' crossings from their users.
func (s *settlement) refresh(arcs []int32) {
	for i, a := range arcs {
		s.carried[a] = demand{} // afresh and in order, so that it does not depend on the moves before
		for _, user := range s.users[a] {
			s.carried[a].add(&s.leg(int(user), a).demand)
		}
		s.situate(&s.situations[i], a, &s.carried[a])
	}
	s.cross(s.situations[:len(arcs)], s.fresh)
	for i, a := range arcs {
		s.crossings[a] = s.fresh[i]
	}
}

// delay is the bound on a flow's mean delay, on its present route.
func (s *settlement) delay(f int) (ms float64) {
	for _, a := range s.routes[f] {
		ms += s.crossings[a].Delay.For(&s.leg(f, a).exposure)
	}
	return ms
}

// slowing is what the flow that was last priced would add to another's delay on an arc.
func (s *settlement) slowing(f int, a int32) float64 {
	return s.quotes[a].delay.For(&s.leg(f, a).exposure) - s.crossings[a].Delay.For(&s.leg(f, a).exposure)
}

// horizonS is the time over which a flow's mean delay should keep to the limit.
const horizonS = 5

// variance is that of a flow's mean delay on an arc, over the horizon: the queue
// wanders, and the flow sees it only once in a burst.
func (s *settlement) variance(f int, a int32, c *Crossing) float64 {
	if s.method.Margins.Deviations == 0 {
		return 0
	}
	const tailDeviations = 3 // between the exponential's 3.6 and the normal's 2.3
	own := &s.leg(f, a).exposure
	deviation := (c.Tail.For(own) - c.Delay.For(own)) / tailDeviations
	looks := max(s.flows[f].PacketsPerS*horizonS/(1+float64(own[Clump]/4)), 10)
	return c.Wander*c.Wander/horizonS + deviation*deviation/looks
}

// slack returns the milliseconds of it that a flow has on its present route.
func (s *settlement) slack(f int) float64 {
	var variance float64
	for _, a := range s.routes[f] {
		variance += s.variance(f, a, &s.crossings[a])
	}
	return s.slackOn(s.routes[f], variance)
}

// quotedSlack is slack for a route that the flow which was last priced might take.
func (s *settlement) quotedSlack(arcs []int32) float64 {
	var variance float64
	for _, a := range arcs {
		variance += s.quotes[a].ownVariance
	}
	return s.slackOn(arcs, variance)
}

// slackOn returns a route's slack. Travel takes the same time whatever the traffic,
// so it needs none. While the limit is lifted there is none either.
func (s *settlement) slackOn(arcs []int32, variance float64) float64 {
	m := &s.method.Margins
	if m.Slack == 0 || s.MaxDelay == math.MaxFloat64 {
		return 0
	}
	room := s.limits.MaxDelayMS
	for _, a := range arcs {
		room -= s.links[a].TravelMS
	}
	return float64(m.Slack*room) + float64(m.Deviations*math.Sqrt(variance))
}

// risk stands for the chance that a flow turns out late. It is 0 until its delay
// reaches into the slack, and rises as a square to a half at the limit.
func (s *settlement) risk(delayMS, slackMS float64) float64 {
	if slackMS <= 0 || delayMS <= s.limits.MaxDelayMS-slackMS {
		return 0
	}
	depth := 1 + (delayMS-s.limits.MaxDelayMS)/slackMS
	return float64(depth * depth / 2)
}

// tariff returns what a packet pays for its loss, for each millisecond and for being late.
func (s *settlement) tariff(aim Aim) (perLoss, perMS, perRisk float64) {
	if aim == LeastDelay {
		return 0, 1, s.limits.MaxDelayMS
	}
	return 1, delayPrice / s.limits.MaxDelayMS, 1
}

// quote brings up to date the quotes for a flow that is off the network.
func (s *settlement) quote(f int) {
	arcs := len(s.carried)
	if s.kept == nil { // not before, since FewestHops never asks for any
		count := arcs * len(s.flows)
		if count > keptQuotes {
			count = arcs
		}
		s.kept = make([]quote, count)
	}
	s.quotes = s.kept
	if len(s.kept) > arcs {
		s.quotes = s.kept[f*arcs:][:arcs]
	}
	ownTag := s.legs[f][0].tag
	s.stale = s.stale[:0]
	for a := range s.carried {
		tag := s.carried[a].tag + ownTag
		if s.quotes[a].tag == tag && len(s.kept) > arcs {
			continue
		}
		s.quotes[a].tag = tag
		with := s.carried[a]
		with.add(&s.leg(f, int32(a)).demand)
		with.Rate += max(1e-6-s.flows[f].PacketsPerS, 0) // so that an idle flow too has a best route
		s.situate(&s.situations[len(s.stale)], int32(a), &with)
		s.stale = append(s.stale, int32(a))
	}
	s.cross(s.situations[:len(s.stale)], s.fresh)
	for i, a := range s.stale {
		q := &s.quotes[a]
		with := &s.fresh[i]
		q.addedLoss = with.Loss.sum(&s.situations[i].Mix) - s.crossings[a].Loss.sum(&s.carried[a].Mix)
		q.addedDelay = with.Delay.sum(&s.situations[i].Mix) - s.crossings[a].Delay.sum(&s.carried[a].Mix)
		q.ownDelay = with.Delay.For(&s.leg(f, a).exposure)
		q.ownVariance = s.variance(f, a, with)
		q.delay = with.Delay
	}
}

// price sets what each arc would add to Φ if it took a flow that is off the network,
// but for that flow's own risk, and the flow's delay there.
func (s *settlement) price(f int, aim Aim) {
	perLoss, perMS, _ := s.tariff(aim)
	s.quote(f)
	for a := range s.quotes {
		q := &s.quotes[a]
		s.Cost[a] = max(float64(perLoss*q.addedLoss)+float64(perMS*q.addedDelay), 0)
		s.Delay[a] = q.ownDelay
	}
	s.priceRisks(aim)
}

// potential returns Φ.
func (s *settlement) potential(aim Aim) (sum float64) {
	perLoss, perMS, perRisk := s.tariff(aim)
	for a := range s.carried {
		c := &s.crossings[a]
		sum += float64(perLoss*c.Loss.sum(&s.carried[a].Mix)) + float64(perMS*c.Delay.sum(&s.carried[a].Mix))
	}
	for f, flow := range s.flows {
		sum += float64(perRisk * flow.PacketsPerS * s.risk(s.delay(f), s.slack(f)))
	}
	return sum
}

// priceRisks adds to each arc's cost what it alone would add to its users' risks.
func (s *settlement) priceRisks(aim Aim) {
	clear(s.concern)
	if s.method.Margins.Slack == 0 {
		return
	}
	_, _, perRisk := s.tariff(aim)
	for f, arcs := range s.routes {
		delay := s.delay(f)
		slack := s.slack(f)
		now := s.risk(delay, slack)
		for _, a := range arcs {
			added := s.risk(delay+s.slowing(f, a), slack) - now
			s.concern[a] += float64(perRisk * s.flows[f].PacketsPerS * max(added, 0))
		}
	}
	for a, concern := range s.concern {
		s.Cost[a] += concern
	}
}

// charge returns what a route adds to Φ, for the flow that was last priced. A flow that
// shares several of its arcs is at more risk than their costs add up to.
func (s *settlement) charge(f int, arcs []int32, aim Aim) float64 {
	cost := total(s.Cost, arcs)
	if s.method.Margins.Slack == 0 {
		return cost
	}
	var delay float64
	s.others = s.others[:0]
	for _, a := range arcs {
		delay += s.quotes[a].ownDelay
		s.others = append(s.others, s.users[a]...)
	}
	risks := float64(s.flows[f].PacketsPerS * s.risk(delay, s.quotedSlack(arcs)))
	slices.Sort(s.others)
	for _, other := range slices.Compact(s.others) {
		before := s.delay(int(other))
		after := before
		for _, a := range s.routes[other] {
			if slices.Contains(arcs, a) {
				after += s.slowing(int(other), a)
			}
		}
		slack := s.slack(int(other))
		risks += float64(s.flows[other].PacketsPerS * max(s.risk(after, slack)-s.risk(before, slack), 0))
	}
	_, _, perRisk := s.tariff(aim)
	return cost - total(s.concern, arcs) + float64(perRisk*risks)
}
