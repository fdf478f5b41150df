package embedding

import (
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/book"
)

// refusal is the action that gives a request up. Action n + 1 chooses node n.
const refusal = 0

// The features of an action's row. Amounts are shares of the most that any node or link has.
const (
	prior         = iota // the logit before any training: the nearer to the VNF's neighbours, the higher
	isRefusal            // and then the node's other features are 0
	freeCPU              // of the node
	tightestAfter        // the least share of any of its resources that the VNF would leave free
	freeAround           // the bandwidth of its links together
	widestFree           // that of the one with the most
	degree               // its links
	holdsRequest         // 1 if it has a VNF of this request
	addedLoad            // the bandwidth, times the hops, of the paths to the neighbours that have hosts
	meanHops             // of those paths, in fours
	nodeFeatures
)

// The features of the VNF in hand and its request, which end every row.
const (
	neededCPU      = nodeFeatures + iota
	neededAround   // the bandwidth of its virtual links together
	neighboursDone // the share of those whose other end has a host
	vnfsLeft       // this one included, in tens
	requestCPU     // in all, in fours
	requestMbps    // in all, in tens
	stayLength     // t / (t + the mean lifetime)
	rowWidth
)

// The hints, which tell a critic nothing that the rows do not.
const (
	cpuLeft = iota
	bandwidthLeft
	requestHints
	hintCount = requestHints + rowWidth - nodeFeatures
)

// Shape is that of the Simulator: a row for refusing, and one for each node.
func (a *Atlas) Shape() envs.Shape {
	actions := 1 + len(a.Nodes)
	return envs.Shape{Observations: actions*rowWidth + hintCount, Hints: hintCount, Actions: actions, Masked: true, Described: true}
}

// A draft is an embedding that is made a VNF at a time. Each virtual link gets the path of
// fewest hops that has room, as soon as both of its ends have hosts.
type draft struct {
	*Atlas
	lifetimeS float64 // the mean
	most      struct{ cpu, mbps, around, degree float64 }

	found   Embedding
	request *Request
	order   []int // the VNFs that have no host yet
	free    []float64

	// Scratch memory, by node.
	hops, queue []int32
	reach       []reach
}

// A reach is what the paths would come to, from a node to the hosts of a VNF's neighbours.
type reach struct {
	hops, load float64
	cut        bool // some link has no path
}

func newDraft(a *Atlas, lifetimeS float64) *draft {
	d := &draft{Atlas: a, lifetimeS: lifetimeS, hops: make([]int32, len(a.Nodes)), reach: make([]reach, len(a.Nodes))}
	for _, host := range a.Hosts {
		d.most.cpu = max(d.most.cpu, a.Nodes[host].Capacity[CPU])
	}
	for _, link := range a.Links {
		d.most.mbps = max(d.most.mbps, link.Mbps)
	}
	for node, mbps := range mbpsAround(len(a.Nodes), a.Links) {
		d.most.around = max(d.most.around, mbps)
		d.most.degree = max(d.most.degree, float64(len(a.Around[node])))
	}
	return d
}

// open starts on a request. Its VNFs come in the order of NRM, with the pinned ones first.
func (d *draft) open(free []float64, r *Request) {
	d.request = r
	d.order = NRM(1).vnfs(r)
	d.free = append(d.free[:0], free...)
	d.found = Embedding{Hosts: slices.Repeat([]int{nowhere}, len(r.VNFs)), Paths: make([][]int32, len(r.Links))}
}

func (d *draft) isWhole() bool { return len(d.order) == 0 }

// place puts the VNF in hand on a node that suits it. It returns false if its links, each of which had a path, do not all fit.
func (d *draft) place(node int) bool {
	v := d.order[0]
	d.order = d.order[1:]
	d.found.Hosts[v] = node
	for resource, need := range d.request.VNFs[v].Needs {
		d.free[d.OfNode(resource, node)] -= need
	}
	for i := range d.request.Links {
		link := &d.request.Links[i]
		if d.farHost(link, v) == nowhere {
			continue
		}
		path, fits := d.fewestHops(d.free, link, d.found.Hosts[link.From], d.found.Hosts[link.To])
		if !fits {
			return false
		}
		for _, hop := range path {
			d.free[d.OfLink(int(hop))] -= link.Mbps
		}
		d.found.Paths[i] = path
	}
	return true
}

// farHost returns the host at the other end of a VNF's link, or nowhere if there is none or the link is not its own.
func (d *draft) farHost(link *VirtualLink, v int) int {
	if link.From != v && link.To != v {
		return nowhere
	}
	return d.found.Hosts[link.From+link.To-v]
}

// spread adds to each node's reach the fewest hops to a host, over links with some bandwidth free.
func (d *draft) spread(host int, mbps float64) {
	for node := range d.hops {
		d.hops[node] = nowhere
	}
	d.hops[host] = 0
	d.queue = append(d.queue[:0], int32(host))
	freeMbps := d.free[d.OfLink(0):]
	for i := 0; i < len(d.queue) && len(d.queue) < len(d.hops); i++ {
		for _, hop := range d.Around[d.queue[i]] {
			if d.hops[hop.To] == nowhere && book.Fits(freeMbps[hop.Link], mbps) {
				d.hops[hop.To] = d.hops[d.queue[i]] + 1
				d.queue = append(d.queue, hop.To)
			}
		}
	}
	for node, hops := range d.hops {
		r := &d.reach[node]
		r.cut = r.cut || hops == nowhere
		r.hops += float64(max(hops, 0))
		r.load += float64(mbps * float64(max(hops, 0)))
	}
}

func share(part, whole float64) float32 {
	if whole <= 0 {
		return 0
	}
	return float32(part / whole)
}

// describe fills in the rows and the mask. It allows the nodes that suit the VNF in hand,
// and from which each of its links has a path.
func (d *draft) describe(observation []float32, allowed []bool) {
	const refusalPrior, priorPerHop = -8, -1
	v := d.order[0]
	clear(observation)
	clear(d.reach)
	var links, done, mbps float64
	for i := range d.request.Links {
		link := &d.request.Links[i]
		if link.From == v || link.To == v {
			links++
			mbps += link.Mbps
		}
		if host := d.farHost(link, v); host != nowhere {
			done++
			d.spread(host, link.Mbps)
		}
	}
	first := observation[:rowWidth]
	d.describeRequest(first)
	first[neededAround] = share(mbps, 4*d.most.mbps)
	first[neighboursDone] = share(done, links)
	first[prior] = refusalPrior
	first[isRefusal] = 1
	allowed[refusal] = true

	for node, r := range d.reach {
		row := observation[(1+node)*rowWidth:][:rowWidth]
		allowed[1+node] = !r.cut && d.suits(d.free, d.request, d.found.Hosts, v, node)
		d.describeNode(row, node, &d.request.VNFs[v])
		row[addedLoad] = share(r.load, 4*d.most.mbps)
		row[meanHops] = share(r.hops, 4*done)
		row[prior] = priorPerHop * share(r.hops, done)
		copy(row[nodeFeatures:], first[nodeFeatures:])
	}
}

func (d *draft) describeRequest(row []float32) {
	r := d.request
	var cpu, mbps float64
	for i := range r.VNFs {
		cpu += r.VNFs[i].Needs[CPU]
	}
	for i := range r.Links {
		mbps += r.Links[i].Mbps
	}
	row[neededCPU] = share(r.VNFs[d.order[0]].Needs[CPU], d.most.cpu)
	row[vnfsLeft] = float32(len(d.order)) / 10
	row[requestCPU] = share(cpu, 4*d.most.cpu)
	row[requestMbps] = share(mbps, 10*d.most.mbps)
	row[stayLength] = 1
	if !math.IsInf(r.LifetimeS, 1) {
		row[stayLength] = share(r.LifetimeS, r.LifetimeS+d.lifetimeS)
	}
}

func (d *draft) describeNode(row []float32, node int, v *VNF) {
	row[freeCPU] = share(d.free[d.OfNode(CPU, node)], d.most.cpu)
	if d.Nodes[node].Hosts {
		row[tightestAfter] = 1
		for resource, need := range v.Needs {
			if capacity := d.Nodes[node].Capacity[resource]; capacity > 0 {
				row[tightestAfter] = min(row[tightestAfter], share(max(d.free[d.OfNode(resource, node)]-need, 0), capacity))
			}
		}
	}
	var around, widest float64
	freeMbps := d.free[d.OfLink(0):]
	for _, hop := range d.Around[node] {
		around += freeMbps[hop.Link]
		widest = max(widest, freeMbps[hop.Link])
	}
	row[freeAround] = share(around, d.most.around)
	row[widestFree] = share(widest, d.most.mbps)
	row[degree] = share(float64(len(d.Around[node])), d.most.degree)
	if slices.Contains(d.found.Hosts, node) {
		row[holdsRequest] = 1
	}
}

var errGivenUp = errors.New("the agent refused it")

// Agent returns the method that shows a chooser what the Simulator of a mix with some mean
// lifetime would, but for the hints. The chooser must return an action that is allowed.
func (a *Atlas) Agent(lifetimeS float64, choose func(observation []float32, allowed []bool) int) Method {
	d := newDraft(a, lifetimeS)
	observation := make([]float32, a.Shape().Observations)
	allowed := make([]bool, a.Shape().Actions)
	return func(b *book.Book, r *Request) (Embedding, error) {
		d.open(b.Free(), r)
		for !d.isWhole() {
			d.describe(observation, allowed)
			action := choose(observation, allowed)
			if action == refusal {
				return Embedding{}, errGivenUp
			}
			if !d.place(action - 1) {
				return Embedding{}, ErrNoPaths
			}
		}
		return d.found, nil
	}
}
