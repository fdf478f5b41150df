package placement

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Drafts are several placements of one case, which a model builds side by side, a
// VNF at a time. The zero value is ready, and keeps its memory between cases.
type Drafts struct {
	*Case
	Masked bool // only hosts that can take the VNF, and are no dead end, are on offer while there are any

	walks  []walk
	offers [][Choices]int
	orders [][]int // by node: the nearby hosts, ranked from there

	cpuFrom, msFrom [MaxVNFs + 1]float64 // sums over the VNFs from each on
	// Units: a mean VNF's CPU and rate, a typical step's delay, and a nearby host's slowness.
	cpu, mbps, ms, slow float64
}

// Start begins so many drafts of a case, which must not be Hopeless.
func (d *Drafts) Start(c *Case, drafts int) {
	for len(d.walks) < drafts {
		d.walks = append(d.walks, walk{})
		d.offers = append(d.offers, [Choices]int{})
	}
	for i := range drafts {
		d.walks[i].start(c)
	}
	if d.Case == c { // the rest depends only on the case
		return
	}
	d.Case = c
	d.orders = append(d.orders[:0], make([][]int, len(c.Nodes))...)

	vnfs := len(c.VNFs)
	d.cpuFrom[vnfs] = 0
	d.msFrom[vnfs] = 0
	d.mbps = c.Mbps
	d.slow = 0
	for t := vnfs - 1; t >= 0; t-- {
		v := c.VNFs[t]
		d.cpuFrom[t] = d.cpuFrom[t+1] + v.CPU
		d.msFrom[t] = d.msFrom[t+1] + v.DelayMS
		d.mbps += v.OutMbps
	}
	closest := c.nearby()[:min(len(c.nearby()), Choices)]
	for _, host := range closest {
		d.slow += c.slowness[host] / float64(len(closest))
	}
	const least = 1e-12 // keeps a request of zeros from dividing by one
	d.cpu = max(d.cpuFrom[0]/float64(vnfs), least)
	d.mbps = max(d.mbps/float64(vnfs+1), least)
	d.ms = max(d.msFrom[0]*d.slow/float64(vnfs)+float64(0.5*c.linkMS), least)
}

// squash is about x/unit for a small x, and never leaves ±2.
func squash(x, unit float64) float32 {
	// 2·x compiles to x+x, which would fuse with a caller's product.
	x = float64(x)
	unit = float64(unit)
	return float32(2 * x / (math.Abs(x) + float64(2*unit)))
}

func flag(set bool) float32 {
	if set {
		return 1
	}
	return 0
}

// DescribeVNF fills in the VNFFeatures of VNF t.
func (d *Drafts) DescribeVNF(t int, row []float32) {
	v := d.VNFs[t]
	vnfs := len(d.VNFs)
	*(*[VNFFeatures]float32)(row) = [...]float32{
		vnfCPU:         squash(v.CPU-d.cpu, d.cpu/2),
		vnfDelay:       squash(v.DelayMS*d.slow, d.ms),
		vnfRateIn:      squash(d.rate(t), d.mbps),
		vnfRateOut:     squash(v.OutMbps, d.mbps),
		vnfCPUToCome:   squash(d.cpuFrom[t], 6*d.cpu),
		vnfDelayToCome: squash(d.msFrom[t]*d.slow, 6*d.ms),
		vnfPosition:    float32(t) / float32(vnfs),
		vnfIsLast:      flag(t+1 == vnfs),
	}
}

// Summarise fills in the SummaryFeatures, which say how hard the case is.
func (d *Drafts) Summarise(row []float32) {
	w := &d.walks[0]
	ahead := d.ahead(w, d.Ingress, -1, d.cpuFrom[0])
	*(*[SummaryFeatures]float32)(row) = [...]float32{
		caseLength:          squash(float64(len(d.VNFs)), 8),
		caseDirectDelay:     squash(d.DelayMS(d.Ingress, d.Egress), 4*d.ms),
		caseFloor:           squash(d.floor(), 8*d.ms),
		caseAheadDetour:     squash(ahead.detour, 4*d.ms),
		caseAheadMeanDetour: squash(ahead.meanDetour, d.ms),
		caseAheadSlowness:   squash(ahead.slowness-d.slow, d.slow/2),
		caseAheadShortfall:  squash(ahead.short, d.cpu),
		caseHeadroom:        d.headroom(w, d.Ingress, d.Egress, d.mbps),
	}
}

// Offer chooses the hosts that a draft's next VNF may go to. It fills in the draft's
// StateFeatures, and HostFeatures for each of the Choices, of which any may be unused.
func (d *Drafts) Offer(draft int, state, hosts []float32, used []bool) {
	var offer []int
	w := &d.walks[draft]
	t := len(w.hosts)
	if d.Masked {
		offer = d.pick(draft, func(host int) bool { return d.leadsOn(t, host) && w.admits(host) })
		if len(offer) == 0 {
			offer = d.pick(draft, w.admits)
		}
	}
	if len(offer) == 0 {
		offer = d.pick(draft, func(int) bool { return true })
	}
	for i := range used {
		used[i] = i < len(offer)
		if used[i] {
			d.describe(w, offer[i], (*[HostFeatures]float32)(hosts[i*HostFeatures:]))
		}
	}
	clear(hosts[len(offer)*HostFeatures:])
	d.DescribeVNF(t, state)
	ahead := d.ahead(w, w.at, -1, d.cpuFrom[t])
	state[stateToEgress] = squash(d.DelayMS(w.at, d.Egress), 4*d.ms)
	state[stateCPULeft] = squash(w.left.CPU[w.at], d.cpu)
	state[stateAheadDetour] = squash(ahead.detour, 2*d.ms)
	state[stateAheadSlowness] = squash(ahead.slowness-d.slow, d.slow/2)
}

// Kinds numbers the first drafts, so that those with the same hosts so far have the same number.
// It appends the first draft of each kind to a list.
func (d *Drafts) Kinds(firsts, kinds []int32) []int32 {
	for draft := range kinds {
		kind := slices.IndexFunc(firsts, func(first int32) bool { return slices.Equal(d.Hosts(int(first)), d.Hosts(draft)) })
		if kind < 0 {
			kind = len(firsts)
			firsts = append(firsts, int32(draft))
		}
		kinds[draft] = int32(kind)
	}
	return firsts
}

// OfferAsTo gives a draft the offer that another of its kind has had.
func (d *Drafts) OfferAsTo(draft, other int) { d.offers[draft] = d.offers[other] }

// pick puts on offer the best-ranked hosts that will do, after the one that the draft is on.
func (d *Drafts) pick(draft int, suits func(host int) bool) []int {
	w := &d.walks[draft]
	offer := d.offers[draft][:0]
	stay := len(w.hosts) > 0 && suits(w.at)
	if stay {
		offer = append(offer, w.at)
	}
	for _, host := range d.order(w.at) {
		if (!stay || host != w.at) && suits(host) {
			offer = append(offer, host)
			if len(offer) == Choices {
				break
			}
		}
	}
	return offer
}

// Choose places a draft's next VNF on one of the hosts that were on offer.
func (d *Drafts) Choose(draft, choice int) { d.walks[draft].step(d.offers[draft][choice]) }

// Hosts returns a draft's hosts so far, until the next Start.
func (d *Drafts) Hosts(draft int) []int { return d.walks[draft].hosts }

// A Score is what came of a draft, in figures that compare across requests.
type Score struct {
	DelayMS float64
	Stretch float64 // ln of the delay over what it would be without capacities
	Excess  Excess  // in mean VNFs and mean hops
}

// Score is that of a finished draft.
func (d *Drafts) Score(draft int) Score {
	w := &d.walks[draft]
	ms := d.Delay(&d.Request, w.hosts)
	return Score{DelayMS: ms, Stretch: detmath.Log((ms + d.ms/1000) / (d.floor() + d.ms/1000)), Excess: Excess{CPU: w.excess.CPU / d.cpu, Mbps: w.excess.Mbps / d.mbps}}
}

// floor is the delay with every VNF on the most promising host.
func (d *Drafts) floor() float64 {
	host := d.nearby()[0]
	return d.via(d.Ingress, host) + float64(d.msFrom[0]*d.slowness[host])
}

func (d *Drafts) order(from int) []int {
	if d.orders[from] == nil {
		d.orders[from] = d.ranked(from, d.nearby())
	}
	return d.orders[from]
}

func (d *Drafts) describe(w *walk, host int, row *[HostFeatures]float32) {
	t := len(w.hosts)
	vnfs := len(d.VNFs)
	free := w.left.CPU[host]
	end := t + 1 // of the run of VNFs that the host could take
	for end < vnfs && holds(free, d.cpuFrom[t]-d.cpuFrom[end+1]) {
		end++
	}
	hop := d.DelayMS(w.at, host)
	onward := d.DelayMS(host, d.Egress)
	detour := hop + onward - d.DelayMS(w.at, d.Egress)
	faster := d.slow - d.slowness[host]
	ahead := d.ahead(w, host, host, d.cpuFrom[end])
	*row = [...]float32{
		hostDetourFine:      squash(detour, d.ms/4),
		hostDetourCoarse:    squash(detour, 2*d.ms),
		hostHop:             squash(hop, d.ms),
		hostOnwardFine:      squash(onward, d.ms),
		hostOnwardCoarse:    squash(onward, 6*d.ms),
		hostSpeed:           squash(faster, d.slow/4),
		hostVNFSaving:       squash(faster*d.VNFs[t].DelayMS, d.ms/4),
		hostRunSaving:       squash(faster*(d.msFrom[t]-d.msFrom[end]), d.ms/2),
		hostIsCurrent:       flag(host == w.at),
		hostTakesTheRest:    flag(end == vnfs),
		hostOverfills:       flag(!d.Masked && !w.admits(host)),
		hostCPUAfterVNF:     squash(free-d.VNFs[t].CPU, d.cpu),
		hostCPUAfterRun:     squash(free-d.cpuFrom[t]+d.cpuFrom[end], d.cpu/2),
		hostRunCPU:          squash(d.cpuFrom[t]-d.cpuFrom[end], d.cpu),
		hostRestCPU:         squash(d.cpuFrom[end], 3*d.cpu),
		hostAheadDetour:     squash(ahead.detour, d.ms),
		hostAheadMeanDetour: squash(ahead.meanDetour, d.ms),
		hostAheadFirstHop:   squash(ahead.firstHop, d.ms),
		hostAheadSlowness:   squash(ahead.slowness-d.slow, d.slow/4),
		hostAheadSpare:      squash(ahead.spare-ahead.short, d.cpu),
		hostHeadroomTo:      d.headroom(w, w.at, host, d.rate(t)),
		hostHeadroomOnward:  d.headroom(w, host, d.Egress, d.rate(end)),
	}
}

// headroom is what a path would have left after carrying a rate. Plenty is all alike.
func (d *Drafts) headroom(w *walk, from, to int, mbps float64) float32 {
	return squash(w.left.narrowest(d.Edges(from, to), mbps+float64(2*d.mbps))-mbps, d.mbps/2)
}

// An outlook describes the best-ranked hosts that together have some CPU free.
type outlook struct {
	detour, meanDetour float64 // the longest among them, and the mean over the CPU
	firstHop, slowness float64 // the delay to the nearest, and the mean over the CPU
	spare, short       float64 // CPU over or under what is needed
}

// ahead returns the outlook from a node, leaving one host out.
func (d *Drafts) ahead(w *walk, from, without int, need float64) (o outlook) {
	if need <= 0 {
		return outlook{slowness: d.slow}
	}
	direct := d.DelayMS(from, d.Egress)
	waste := float64(d.cpu / 4) // VNFs seldom fill a host exactly
	o.short = need
	o.firstHop = 100 * d.ms
	for _, host := range d.order(from) {
		usable := w.left.CPU[host] - waste
		if host == without || usable <= waste {
			continue
		}
		hop := d.DelayMS(from, host)
		taken := min(usable, o.short)
		detour := hop + d.DelayMS(host, d.Egress) - direct
		o.detour = max(o.detour, detour)
		o.firstHop = min(o.firstHop, hop)
		o.meanDetour += float64(taken * detour)
		o.slowness += float64(taken * d.slowness[host])
		o.short -= taken
		if o.short <= 0 {
			o.spare = usable - taken
			break
		}
	}
	o.meanDetour /= need
	o.slowness /= need
	return o
}
