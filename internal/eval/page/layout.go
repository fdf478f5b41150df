package page

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/eval/report"
)

func (p point) plus(q point) point    { return point{X: p.X + q.X, Y: p.Y + q.Y} }
func (p point) minus(q point) point   { return point{X: p.X - q.X, Y: p.Y - q.Y} }
func (p point) times(k float64) point { return point{X: k * p.X, Y: k * p.Y} }
func (p point) length() float64       { return math.Sqrt(p.X*p.X + p.Y*p.Y) }

// turn returns the ith of a sequence of unit steps in which neighbours differ widely:
// each is a golden angle from the last. It breaks ties without drawing lots.
func turn(i int) point {
	sin, cos := math.Sincos(2.399963 * float64(i))
	return point{X: cos, Y: sin}
}

func bounds(points []point) (xs, ys span) {
	for _, p := range points {
		xs.add(p.X)
		ys.add(p.Y)
	}
	return xs, ys
}

// A graph lists each node's neighbours.
type graph [][]int

// hops returns each node's distance from the nearest of some, or -1, and the nodes in the order that they were reached.
func (g graph) hops(from ...int) (distance, order []int) {
	distance = slices.Repeat([]int{-1}, len(g))
	order = slices.Clone(from)
	for _, i := range from {
		distance[i] = 0
	}
	for at := 0; at < len(order); at++ {
		for _, next := range g[order[at]] {
			if distance[next] < 0 {
				distance[next] = distance[order[at]] + 1
				order = append(order, next)
			}
		}
	}
	return distance, order
}

// layOut returns a position for every node, and what a reader should know of how it was found.
func layOut(n *report.Network) (at []point, note string) {
	g := make(graph, len(n.Nodes))
	for _, l := range n.Links {
		g[l.Source] = append(g[l.Source], l.Target)
		g[l.Target] = append(g[l.Target], l.Source)
	}
	var placed []int
	var known []point
	for i, node := range n.Nodes {
		if node.Placed && finite(node.X) && finite(node.Y) {
			placed = append(placed, i)
			known = append(known, point{X: node.X, Y: -node.Y})
		}
	}
	if 2*len(placed) < len(g) || !slices.ContainsFunc(known, func(p point) bool { return p != known[0] }) {
		return g.stress(), "The nodes are laid out by their links."
	}
	if far := reinIn(known); far > 0 {
		note = fmt.Sprintf("Far-off nodes, %d in all, are drawn at the edge. ", far)
	}
	fitInto(known, side, side)
	at = make([]point, len(g))
	for k, i := range placed {
		at[i] = known[k]
	}
	if len(placed) < len(g) {
		g.attach(at, placed)
		note += fmt.Sprintf("Nodes without a position, %d in all, are drawn near their neighbours.", len(g)-len(placed))
	}
	return at, note
}

// reinIn moves the points that lie far beyond the rest to just outside them, and
// returns how many. One mistyped position would otherwise shrink a town to a dot.
func reinIn(points []point) (moved int) {
	var xs, ys []float64
	for _, p := range points {
		xs = append(xs, p.X)
		ys = append(ys, p.Y)
	}
	slices.Sort(xs)
	slices.Sort(ys)
	first := len(points) / 12
	last := len(points) - 1 - len(points)/12
	size := max(xs[last]-xs[first], ys[last]-ys[first])
	within := func(p point, room float64) point {
		return point{X: max(xs[first]-room, min(p.X, xs[last]+room)), Y: max(ys[first]-room, min(p.Y, ys[last]+room))}
	}
	for i, p := range points {
		if size > 0 && within(p, 1.5*size) != p {
			points[i] = within(p, size/3)
			moved++
		}
	}
	return moved
}

// attach puts each node that is not placed beside its neighbours that are, and those with none in rows below.
func (g graph) attach(at []point, placed []int) {
	const apart, perRow = 30, side / 30
	_, ys := bounds(at)
	distance, order := g.hops(placed...)
	for _, i := range order[len(placed):] {
		nearer := slices.DeleteFunc(slices.Clone(g[i]), func(j int) bool { return distance[j] >= distance[i] })
		at[i] = turn(i).times(apart)
		for _, j := range nearer {
			at[i] = at[i].plus(at[j].times(1 / float64(len(nearer))))
		}
	}
	var loose int
	for i := range g {
		if distance[i] < 0 {
			at[i] = point{X: float64(apart * (loose % perRow)), Y: ys.High + float64(apart*(2+loose/perRow))}
			loose++
		}
	}
}

// stress places nodes so that their distances match their hops d: it lowers
// Σ (|xᵢ − xⱼ| − d)² / d² by moving each node in turn to the weighted mean of where the
// others would have it. In a large graph only its neighbours and some pivots have a say.
func (g graph) stress() []point {
	const work, sweeps = 150_000, 80 // pairs in a sweep
	n := len(g)
	pivots := []int{0}
	hops := [][]int(nil)
	nearest := slices.Repeat([]int{n}, n)
	for count := min(n, max(work/n, 8)); len(hops) < count; {
		distance, order := g.hops(pivots[len(hops)])
		apart := max(distance[order[len(order)-1]]+1, int(math.Sqrt(float64(n))/2)) // stands for the distance to another part
		for i, d := range distance {
			if d < 0 {
				distance[i] = apart
			}
			nearest[i] = min(nearest[i], distance[i])
		}
		hops = append(hops, distance)
		pivots = append(pivots, slices.Index(nearest, slices.Max(nearest)))
	}
	at := make([]point, n)
	for i := range at { // the first pivots are far apart, so their distances make a rough map
		d := func(pivot int) float64 { return float64(hops[pivot%len(hops)][i]) }
		at[i] = point{X: d(1) - d(2), Y: d(3) - d(4)}.times(0.5).plus(turn(i).times(0.3))
	}
	for range sweeps {
		for i := range at {
			var sum point
			var weights float64
			heed := func(j, hops int) {
				if away := at[i].minus(at[j]); away.length() > 0 {
					d := float64(hops)
					sum = sum.plus(at[j].plus(away.times(d / away.length())).times(1 / (d * d)))
					weights += 1 / (d * d)
				}
			}
			for k := range hops {
				heed(pivots[k], hops[k][i])
			}
			for _, j := range g[i] {
				heed(j, 1)
			}
			if weights > 0 {
				at[i] = sum.times(1 / weights)
			}
		}
	}
	return level(at)
}

// level turns points so that their longest axis lies across the page.
func level(points []point) []point {
	var centre point
	var spread, shear float64
	for _, p := range points {
		centre = centre.plus(p.times(1 / float64(len(points))))
	}
	for _, p := range points {
		p = p.minus(centre)
		spread = spread + p.X*p.X - p.Y*p.Y
		shear += 2 * p.X * p.Y
	}
	sin, cos := math.Sincos(-math.Atan2(shear, spread) / 2)
	for i, p := range points {
		points[i] = point{X: cos*p.X - sin*p.Y, Y: sin*p.X + cos*p.Y}
	}
	return points
}

// fitInto scales points to fill a box as far as their shape allows, centres them
// across it, and returns the height that they take.
func fitInto(points []point, width, height float64) float64 {
	xs, ys := bounds(points)
	across := xs.High/2 - xs.Low/2 // halves, which cannot overflow
	down := ys.High/2 - ys.Low/2
	unit := max(across/width, down/height, 1e-300)
	for i, p := range points {
		points[i] = point{X: (p.X/2-xs.Low/2)/unit + (width-across/unit)/2, Y: (p.Y/2 - ys.Low/2) / unit}
	}
	return down / unit
}

// separate pushes apart the points that are nearer than a gap, so that none hides another.
func separate(points []point, gap float64) {
	const passes, crowd = 60, 24 // a point heeds only so many in a cell, which bounds the work
	for range passes {
		cells := map[[2]int][]int{}
		moved := false
		for i := range points {
			cell := [2]int{int(math.Floor(points[i].X / gap)), int(math.Floor(points[i].Y / gap))}
			for near := range 9 {
				others := cells[[2]int{cell[0] + near%3 - 1, cell[1] + near/3 - 1}]
				for _, j := range others[max(0, len(others)-crowd):] {
					away := points[i].minus(points[j]).plus(turn(i).times(gap / 100))
					if d := away.length(); d > 0 && d < 0.95*gap {
						push := away.times((gap - d) / d / 2)
						points[i] = points[i].plus(push)
						points[j] = points[j].minus(push)
						moved = true
					}
				}
			}
			cells[cell] = append(cells[cell], i)
		}
		if !moved {
			return
		}
	}
}
