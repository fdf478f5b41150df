package forecast

import (
	"fmt"
	"math"
	"time"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Slices are simulated network slices. Each has the CPU, memory and bandwidth
// that its VNFs demand, every five minutes.
type Slices struct {
	Count       int
	Seed        uint64
	Rows, Train int
	Waves       bool // plain noisy sines instead, as in the peers' benchmarks
}

// SliceStep is the time between a slice's rows.
const SliceStep = 5 * time.Minute

// A kind is a class of service.
type kind struct {
	name                   string
	mbps                   float64 // on average
	swing, peakHour        float64 // of the daily cycle, in logarithms
	weekend                float64 // its share of a weekday's traffic
	noise                  float64 // of each row, in logarithms
	burstsADay, burstShare float64 // how often traffic jumps, and by how much
	reportShare            float64 // what devices that all report at once add
}

var kinds = []kind{
	{name: "broadband", mbps: 400, swing: 0.7, peakHour: 21, weekend: 1.15, noise: 0.04, burstsADay: 1, burstShare: 0.4},
	{name: "low-latency", mbps: 60, swing: 0.5, peakHour: 13, weekend: 0.6, noise: 0.07, burstsADay: 5, burstShare: 0.8},
	{name: "machine-type", mbps: 15, swing: 0.15, peakHour: 4, weekend: 1, noise: 0.1, burstsADay: 0.5, burstShare: 1.5, reportShare: 0.9},
}

// Client generates slice i.
func (s Slices) Client(i int) *Client {
	k := kinds[i%len(kinds)]
	rng := random.New(s.Seed, "slice", i)
	c := &Client{Name: fmt.Sprintf("%s-%d", k.name, i), Step: SliceStep, Train: s.Train}
	for _, name := range []string{"cpu", "memory", "bandwidth"} {
		c.Columns = append(c.Columns, Column{Name: name, Values: make([]float64, s.Rows)})
	}
	if s.Waves {
		c.Name = fmt.Sprint("waves-", i)
		waves(c, &rng)
	} else {
		k.demand(c, &rng)
	}
	return c
}

func (k kind) demand(c *Client, rng *random.Source) {
	const day = int(24 * time.Hour / SliceStep)
	vary := func(deviation float64) float64 { return detmath.Exp(deviation * rng.Normal()) }
	size := float64(k.mbps * vary(0.5))
	peak := k.peakHour + rng.Normal()
	cpuPerMbps := 5 * vary(0.2)
	reportEvery := []int{3, 6, 12}[rng.IntN(3)]
	var drift, burst, sessions float64
	for row := range c.Rows() {
		angle := float64(2 * math.Pi * (float64(row%day)/float64(day) - peak/24))
		_, first := detmath.Sincos(angle)
		_, second := detmath.Sincos(angle + angle + 1)
		drift = float64(0.97*drift) + float64(0.02*rng.Normal())
		burst = float64(0.8 * burst)
		if rng.Float64() < k.burstsADay/float64(day) {
			burst += float64(k.burstShare * rng.Exponential())
		}
		level := size * detmath.Exp(float64(k.swing*(first+float64(0.3*second)))+drift)
		if row/day%7 >= 5 {
			level *= k.weekend
		}
		extra := burst
		if row%reportEvery == 0 {
			extra += k.reportShare
		}
		mbps := float64(level * (1 + extra) * vary(k.noise))
		sessions = detmath.Lerp(sessions, mbps, max(0.25, 1/float64(row+1))) // state outlives its traffic
		c.Columns[0].Values[row] = cpuPerMbps * (mbps + float64(0.1*size)) * vary(0.03)
		c.Columns[1].Values[row] = (size + float64(2.5*sessions)) * vary(0.01)
		c.Columns[2].Values[row] = mbps
	}
}

func waves(c *Client, rng *random.Source) {
	for _, column := range c.Columns {
		phase := rng.Float64()
		for row := range column.Values {
			column.Values[row] = detmath.Sin(2*math.Pi*(float64(row)/24+phase)) + float64(0.1*rng.Normal())
		}
	}
}
