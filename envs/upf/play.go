package upf

import (
	"context"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Tally sums a stretch of play.
type Tally struct {
	Seconds, PodSeconds, BootSeconds float64
	Arrivals, Blocked                float64
}

func (t *Tally) add(other Tally) {
	t.Seconds += other.Seconds
	t.PodSeconds += other.PodSeconds
	t.BootSeconds += other.BootSeconds
	t.Arrivals += other.Arrivals
	t.Blocked += other.Blocked
}

// Pods is the time average of serving and draining pods.
func (t Tally) Pods() float64 { return t.PodSeconds / t.Seconds }

// Booting is the time average of booting pods.
func (t Tally) Booting() float64 { return t.BootSeconds / t.Seconds }

// Blocking is the share of requests that were blocked.
func (t Tally) Blocking() float64 { return t.Blocked / max(t.Arrivals, 1) }

// An Outcome is how a controller did in one play.
type Outcome struct {
	Tally
	WorstHour float64 // the highest blocking of any hour
}

// A Trial is some plays of some traffic. Every controller meets the same arrivals in it.
type Trial struct {
	Settings *Settings `msgpack:"-"`
	Traffic  Traffic   `msgpack:"-"`
	Seed     uint64
	Plays    int // which start at even distances through the traffic, if Spread, or else all at its start
	Spread   bool
	Seconds  float64 // of each play

	Spacing float64 // if it is set, play i lies within the i-th stretch of so many seconds
	Calm    float64 // seconds that are played first, and not counted
	Loss    float64 // the share of the pods that fails after those
	Picked  []int   // if it is set, only these plays are made

	// Player, if it is set, does the work of Try somewhere else.
	Player func(ctx context.Context, t Trial, family Family, dial float64) []Outcome `msgpack:"-"`
	// Stepped, if it is set, is told of each of the TuningSteps, from any goroutine.
	Stepped func() `msgpack:"-"`
}

// Numbers returns those of the plays that are made.
func (t Trial) Numbers() []int {
	if t.Picked != nil {
		return t.Picked
	}
	numbers := make([]int, t.Plays)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// only returns the trial of some of the plays.
func (t Trial) only(numbers []int) Trial {
	t.Picked = numbers
	return t
}

// Parts cuts the trial into some that are each worth a ticket.
func (t Trial) Parts() (parts []Trial) {
	const work = 5e6 // about 5 ms
	plays := math.Ceil(work / (t.Calm + t.Seconds) / t.Settings.eventsPerSecond(t.Traffic))
	for numbers := range slices.Chunk(t.Numbers(), int(max(min(plays, float64(t.Plays)), 1))) {
		parts = append(parts, t.only(numbers))
	}
	return parts
}

// Play returns the outcome of each play, which it gives a new controller. It
// cuts them short if the context ends.
func (t Trial) Play(ctx context.Context, controller func() Controller) []Outcome {
	return parallel.Map(t.Numbers(), func(i int) Outcome { return t.PlayOne(ctx, i, controller()) })
}

// Try is Play for a family with its dial set.
func (t Trial) Try(ctx context.Context, family Family, dial float64) []Outcome {
	if t.Player != nil {
		return t.Player(ctx, t, family, dial)
	}
	return t.Play(ctx, func() Controller { return family.Controller(t.Settings, dial) })
}

// start returns the seconds into the traffic at which play i starts.
func (t Trial) start(i int) float64 {
	switch {
	case t.Spacing > 0: // an even distance could put every play at one time of day
		_, share := math.Modf(float64(float64(i) * math.Phi))
		return float64(float64(i)*t.Spacing) + float64(share*(t.Spacing-t.Seconds))
	case t.Spread:
		return t.Traffic.Seconds() * float64(i) / float64(t.Plays)
	}
	return 0
}

// PlayOne returns the outcome of play i.
func (t Trial) PlayOne(ctx context.Context, i int, controller Controller) Outcome {
	p := pool{settings: t.Settings, traffic: t.Traffic}
	seed := random.New(t.Seed, "play", i)
	p.reset(t.start(i), uint64(seed))
	_, replicas := p.play(ctx, controller, p.Serving, t.Calm)
	p.lose(t.Loss)
	outcome, _ := p.play(ctx, controller, replicas, t.Seconds)
	return outcome
}

// play starts with a decision that has been made, and returns the next.
func (p *pool) play(ctx context.Context, controller Controller, replicas int, seconds float64) (o Outcome, _ int) {
	interval := p.settings.DecideEvery.Seconds()
	decisions := p.Decisions + int(math.Ceil(seconds/interval))
	perHour := int(math.Round(3600 / interval))
	for p.Decisions < decisions && ctx.Err() == nil {
		var hour Tally
		count := decisions - p.Decisions
		if count >= perHour+perHour/4 { // a few minutes left over go with the last hour
			count = perHour
		}
		for range count {
			reading, u := p.step(replicas)
			hour.add(Tally{
				Seconds:     interval,
				PodSeconds:  u.podSeconds,
				BootSeconds: u.bootSeconds,
				Arrivals:    float64(u.arrivals),
				Blocked:     float64(u.blocked),
			})
			reading.Time = p.traffic.timeAfter(p.now())
			replicas = controller(reading)
		}
		o.WorstHour = max(o.WorstHour, hour.Blocking())
		o.add(hour)
	}
	return o, replicas
}

// WorstHour returns the mean of the outcomes' worst hours.
func WorstHour(outcomes []Outcome) (mean float64) {
	for _, o := range outcomes {
		mean += o.WorstHour / float64(len(outcomes))
	}
	return mean
}

// Total sums outcomes.
func Total(outcomes []Outcome) (t Tally) {
	for _, o := range outcomes {
		t.add(o.Tally)
	}
	return t
}
