// Samples writes the made-up files of examples/data, which the README and the tutorial use.
package main

//go:generate go run . ../../../../examples/data

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

const (
	seed       = 1
	step       = 5 * time.Minute
	rowsPerDay = int(24 * time.Hour / step)
)

var firstMonday = time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: samples FOLDER")
	}
	for name, text := range files() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

func files() map[string]string {
	return map[string]string{
		"requests.csv":     requests(),
		"vm-1.csv":         machine(1),
		"vm-2.csv":         machine(2),
		"vm-3.csv":         machine(3),
		"backbone.graphml": backbone(),
		"mesh.json":        mesh(),
	}
}

// A demand has a daily cycle, quieter weekends, and a level that wanders.
type demand struct {
	rng      random.Source
	peakHour float64
	wander   float64
}

// at returns the demand of a row, as a share of the usual peak. Rows must come in order.
func (d *demand) at(row int) float64 {
	hour := float64(row%rowsPerDay) * step.Hours()
	fromPeak := math.Remainder(hour-d.peakHour, 24)
	share := 0.2 + 0.8*detmath.Exp(-fromPeak*fromPeak/32)
	if row/rowsPerDay%7 >= 5 {
		share *= 0.7
	}
	d.wander = 0.97*d.wander + 0.02*d.rng.Normal()
	return share * detmath.Exp(d.wander+0.02*d.rng.Normal())
}

func stamp(row int) string {
	return firstMonday.Add(time.Duration(row) * step).Format("2006-01-02 15:04")
}

// requests is two weeks of a service's requests, counted every five minutes.
func requests() string {
	const peak = 60_000
	d := demand{rng: random.New(seed, "requests"), peakHour: 14}
	var text strings.Builder
	text.WriteString("time,requests\n")
	for row := range 14 * rowsPerDay {
		fmt.Fprintf(&text, "%s,%.0f\n", stamp(row), peak*d.at(row))
	}
	return text.String()
}

// machine is five days of a virtual machine's use of CPU and memory.
func machine(number int) string {
	d := demand{rng: random.New(seed, "machine", number), peakHour: float64(8 + 4*number)}
	memory := 40.0
	var text strings.Builder
	text.WriteString("time,cpu,memory\n")
	for row := range 5 * rowsPerDay {
		cpu := 60 * d.at(row)
		memory = detmath.Lerp(memory, 30+cpu/2, 0.1) + 0.3*d.rng.Normal()
		fmt.Fprintf(&text, "%s,%.1f,%.1f\n", stamp(row), cpu, memory)
	}
	return text.String()
}

// backbone is a ring of sites with a few chords. It has places and no capacities, as many published topologies do.
func backbone() string {
	const sites = 12
	rng := random.New(seed, "backbone")
	var text strings.Builder
	text.WriteString(`<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="lat" for="node" attr.name="Latitude" attr.type="double"/>
<key id="lon" for="node" attr.name="Longitude" attr.type="double"/>
<graph edgedefault="undirected">
`)
	for site := range sites {
		sin, cos := math.Sincos(2 * math.Pi * float64(site) / sites)
		radius := rng.Uniform(1.5, 3)
		fmt.Fprintf(&text, `<node id="s%d"><data key="lat">%.2f</data><data key="lon">%.2f</data></node>`+"\n", site, 50+radius*sin, 10+1.5*radius*cos)
	}
	const edge = `<edge source="s%d" target="s%d"/>` + "\n"
	for site := range sites {
		fmt.Fprintf(&text, edge, site, (site+1)%sites)
		if site%2 == 0 {
			fmt.Fprintf(&text, edge, site, (site+5)%sites)
		}
	}
	text.WriteString("</graph>\n</graphml>\n")
	return text.String()
}

// mesh is a rough grid of radios, in metres, with a link between any two in range.
func mesh() string {
	const radios, columns, spacing, reach = 20, 5, 120, 200
	rng := random.New(seed, "mesh")
	var nodes, links []string
	var xs, ys []float64
	for radio := range radios {
		x := spacing * (float64(radio%columns) + rng.Uniform(0, 0.5))
		y := spacing * (float64(radio/columns) + rng.Uniform(0, 0.5))
		nodes = append(nodes, fmt.Sprintf(`{"id": "r%d", "x": %.0f, "y": %.0f}`, radio, x, y))
		for other := range radio {
			if math.Hypot(x-xs[other], y-ys[other]) <= reach {
				links = append(links, fmt.Sprintf(`{"source": "r%d", "target": "r%d", "load": %.2f}`, other, radio, rng.Uniform(0.3, 0.9)))
			}
		}
		xs = append(xs, x)
		ys = append(ys, y)
	}
	return fmt.Sprintf("{\"nodes\": [\n%s\n], \"links\": [\n%s\n]}\n", strings.Join(nodes, ",\n"), strings.Join(links, ",\n"))
}
