package page

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/eval/report"
)

const (
	colouredRoutes = 6
	shades         = 5    // of load, beside none
	maxDrawnNodes  = 5000 // beyond which there is nothing to see
	mapMargin      = 40
)

type networkView struct {
	Height, Radius           float64
	Links                    []stroke // one for each shade
	Others                   string   // the routes without a colour
	Nodes                    []nodeView
	Scales                   []scaleView
	Legend                   []swatch
	NodeLoad, LinkLoad, Note string
}

// LinkClass is the style of the links' shades, which are faint beneath routes.
func (v *networkView) LinkClass() string {
	if v.LinkLoad != "" && len(v.Legend) > 0 {
		return "faint"
	}
	return ""
}

type stroke struct {
	Path  string
	Shade int
	Width float64
}

type routeView struct {
	Name, Class, Path string
	Arrow             string // on its last hop
	Start             *ring
	End               string // a square
	Stops             []ring
}

// A ring goes around a node where a route starts, or where a chain's functions run.
type ring struct {
	point
	Radius float64
}

type nodeView struct {
	point
	Title, Square string
	Shade         int
}

// A scaleView is the routes, and the names that fit, at one size of line and of type.
// The style sheet shows the one that suits the screen.
type scaleView struct {
	Class            string
	Size, RouteWidth float64
	Routes           []routeView
	Labels           []label
}

type label struct {
	point
	Text string
}

func checkNetwork(n *report.Network) error {
	var used []int
	for _, l := range n.Links {
		used = append(used, l.Source, l.Target)
	}
	for _, r := range n.Routes {
		used = append(used, r.Nodes...)
		for _, s := range r.Stops {
			used = append(used, s.Node)
		}
	}
	switch {
	case len(n.Nodes) == 0 || len(n.Nodes) > maxDrawnNodes:
		return fmt.Errorf("the network has %d nodes, and a map shows 1 to %d", len(n.Nodes), maxDrawnNodes)
	case slices.ContainsFunc(used, func(i int) bool { return i < 0 || i >= len(n.Nodes) }):
		return errors.New("a link or a route names a node that the network lacks")
	}
	return nil
}

// shade is 0 for no load, and otherwise from 1 to shades.
func shade(load float64, meaning string) int {
	if meaning == "" || !(load > 0) {
		return 0
	}
	return int(math.Ceil(shades * min(load, 1)))
}

func viewNetwork(n *report.Network) (*networkView, error) {
	if err := checkNetwork(n); err != nil {
		return nil, err
	}
	const width, tallest = side - 2*mapMargin, 680
	at, note := layOut(n)
	v := &networkView{Radius: max(2.5, min(52/math.Sqrt(float64(len(at))), 11)), NodeLoad: n.NodeLoad, LinkLoad: n.LinkLoad, Note: note}
	fitInto(at, width, tallest)
	separate(at, 3.2*v.Radius)
	v.Height = math.Ceil(fitInto(at, width, tallest)) + 2*mapMargin
	for i := range at {
		at[i] = at[i].plus(point{X: mapMargin, Y: mapMargin})
	}

	var links [shades + 1]strings.Builder
	for _, l := range n.Links {
		links[shade(l.Load, n.LinkLoad)].WriteString(path([]point{at[l.Source], at[l.Target]}))
	}
	widen := 0.5 // for each shade
	if len(n.Routes) > 0 {
		widen = 0.15 // so that the routes stand out
	}
	for s := range links {
		if links[s].Len() > 0 {
			v.Links = append(v.Links, stroke{Path: links[s].String(), Shade: s, Width: max(0.8, v.Radius/7) * (1 + widen*float64(s))})
		}
	}
	v.listRoutes(n, at)
	for i, node := range n.Nodes {
		drawn := nodeView{point: at[i], Title: node.Name, Shade: shade(node.Load, n.NodeLoad)}
		if n.NodeLoad != "" && finite(100*node.Load) {
			drawn.Title += fmt.Sprintf(": %.0f%%", 100*node.Load)
		}
		if node.Key {
			drawn.Square = square(at[i], v.Radius)
		}
		v.Nodes = append(v.Nodes, drawn)
	}
	for _, scale := range []scaleView{
		{Class: "wide", Size: 13, RouteWidth: max(2.6, v.Radius/3)},
		{Class: "medium", Size: 19, RouteWidth: 4},
		{Class: "narrow", Size: 30, RouteWidth: 6},
	} {
		reach := scale.route(n, at, v.Radius)
		scale.Labels = v.label(n, at, reach, scale.Size)
		v.Scales = append(v.Scales, scale)
	}
	return v, nil
}

// listRoutes puts the routes in the legend, and draws those without a colour.
func (v *networkView) listRoutes(n *report.Network, at []point) {
	drawn := map[[2]int]bool{}
	var thin strings.Builder
	for k, r := range n.Routes {
		if k < colouredRoutes {
			v.Legend = append(v.Legend, swatch{Name: describeRoute(r, n), Class: fmt.Sprint("c", k)})
			continue
		}
		for i := 1; i < len(r.Nodes); i++ {
			link := [2]int{min(r.Nodes[i-1], r.Nodes[i]), max(r.Nodes[i-1], r.Nodes[i])}
			if !drawn[link] && link[0] != link[1] {
				thin.WriteString(path([]point{at[link[0]], at[link[1]]}))
			}
			drawn[link] = true
		}
	}
	v.Others = thin.String()
	if len(n.Routes) > colouredRoutes {
		v.Legend = append(v.Legend, swatch{Name: fmt.Sprintf("%d more", len(n.Routes)-colouredRoutes), Class: "grey"})
	}
}

// route draws the routes that have a colour, and returns how far each node's marks then reach.
func (v *scaleView) route(n *report.Network, at []point, radius float64) (reach []float64) {
	pitch := 1.5 * v.RouteWidth // which leaves a gap between two lines
	reach = slices.Repeat([]float64{radius}, len(at))
	surround := func(node int) ring {
		reach[node] += pitch
		return ring{point: at[node], Radius: reach[node]}
	}
	lanes := map[[2]int]int{}
	for k, r := range n.Routes[:min(len(n.Routes), colouredRoutes)] {
		walk := slices.Compact(slices.Clone(r.Nodes))
		var points []point
		for i := 1; i < len(walk); i++ {
			link := [2]int{min(walk[i-1], walk[i]), max(walk[i-1], walk[i])}
			along := at[link[1]].minus(at[link[0]])
			// The lanes of a link go 0, 1, −1, 2, −2... from its middle.
			lane := float64((lanes[link]+1)/2*(lanes[link]%2*2-1)) * pitch
			aside := point{X: -along.Y, Y: along.X}.times(lane / max(along.length(), 1e-9))
			points = append(points, at[walk[i-1]].plus(aside), at[walk[i]].plus(aside))
			lanes[link]++
		}
		drawn := routeView{Name: describeRoute(r, n), Class: fmt.Sprint("c", k)}
		if len(points) > 0 {
			drawn.Path = path(points)
			drawn.Arrow = v.arrow(points[len(points)-2], points[len(points)-1])
		}
		if len(points) > 0 && len(r.Stops) == 0 { // a chain's rings are its functions
			drawn.Start = new(surround(walk[0]))
			end := surround(walk[len(walk)-1])
			drawn.End = square(end.point, end.Radius)
		}
		for i, stop := range r.Stops {
			if !slices.ContainsFunc(r.Stops[:i], func(s report.Stop) bool { return s.Node == stop.Node }) {
				drawn.Stops = append(drawn.Stops, surround(stop.Node))
			}
		}
		v.Routes = append(v.Routes, drawn)
	}
	return reach
}

func square(centre point, reach float64) string {
	return fmt.Sprintf("M%vh%.1[2]fv%.1[2]fh-%.1[2]fz", centre.minus(point{X: reach, Y: reach}), 2*reach)
}

// arrow returns a head for a route's last hop, halfway along it.
func (v *scaleView) arrow(from, to point) string {
	along := to.minus(from)
	ahead := along.times(2.2 * v.RouteWidth / max(along.length(), 1e-9))
	middle := from.plus(along.times(0.5))
	aside := point{X: -ahead.Y, Y: ahead.X}
	return path([]point{middle.plus(ahead), middle.minus(ahead).plus(aside), middle.minus(ahead).minus(aside)}) + "z"
}

// describeRoute names a route, and says where its functions run. Those in a row on one node are given as a range.
func describeRoute(r report.Route, n *report.Network) string {
	var stops []string
	first := 0
	for last := range r.Stops {
		s := r.Stops[last]
		if last+1 < len(r.Stops) && r.Stops[last+1].Node == s.Node {
			continue
		}
		if s.Name != "" && first < last {
			s.Name = r.Stops[first].Name + " – " + s.Name
		}
		stops = append(stops, strings.TrimPrefix(s.Name+" on "+n.Nodes[s.Node].Name, " on "))
		first = last + 1
	}
	if len(stops) == 0 {
		return r.Name
	}
	return r.Name + ": " + strings.Join(stops, ", ")
}

// label names the nodes, from the most important, each where it covers no node and no other name.
func (v *networkView) label(n *report.Network, at []point, reach []float64, size float64) (labels []label) {
	const allNamed, mostNamed, longest = 60, 60, 18
	rank := make([]int, len(at)) // 0 is named only in a small network
	for _, r := range n.Routes[:min(len(n.Routes), colouredRoutes)] {
		for _, s := range r.Stops {
			rank[s.Node] = max(rank[s.Node], 1)
		}
		if len(r.Nodes) > 0 {
			rank[r.Nodes[0]] = 2
			rank[r.Nodes[len(r.Nodes)-1]] = 2
		}
	}
	type box struct{ centre, half point }
	var taken []box
	var order []int
	for i, node := range n.Nodes {
		if node.Key {
			rank[i] = 3
		}
		if rank[i] > 0 || len(at) <= allNamed {
			order = append(order, i)
		}
		taken = append(taken, box{centre: at[i], half: point{X: reach[i], Y: reach[i]}})
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(rank[b]-rank[a], cmp.Compare(n.Nodes[b].Load, n.Nodes[a].Load)) })
	for _, i := range order[:min(len(order), mostNamed)] {
		text := n.Nodes[i].Name
		if utf8.RuneCountInString(text) > longest {
			text = string([]rune(text)[:longest-1]) + "…"
		}
		half := point{X: 0.31 * size * float64(utf8.RuneCountInString(text)), Y: 0.55 * size}
		covered := []int{0} // a node that matters is named over other nodes, if it must be
		if rank[i] > 0 {
			covered = append(covered, len(at))
		}
	search:
		for _, from := range covered {
			for _, way := range []point{{X: 0, Y: -1}, {X: 0, Y: 1}, {X: 1, Y: 0}, {X: -1, Y: 0}, {X: 1, Y: -1}, {X: -1, Y: -1}, {X: 1, Y: 1}, {X: -1, Y: 1}} {
				c := at[i].plus(point{X: way.X * (half.X + reach[i] + 3), Y: way.Y * (half.Y + reach[i] + 2)})
				if c.X > half.X && c.X < side-half.X && c.Y > half.Y && c.Y < v.Height-half.Y && !slices.ContainsFunc(taken[from:], func(b box) bool {
					return math.Abs(b.centre.X-c.X) < b.half.X+half.X && math.Abs(b.centre.Y-c.Y) < b.half.Y+half.Y
				}) {
					taken = append(taken, box{centre: c, half: half})
					labels = append(labels, label{point: c, Text: text})
					break search
				}
			}
		}
	}
	return labels
}
