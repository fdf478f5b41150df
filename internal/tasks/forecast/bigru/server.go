package bigru

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Server combines the clients' updates. Its exported fields are its state.
type Server struct {
	Weights      codec.Floats
	Mean, Square codec.Floats // FedAdam's moments

	settings Settings
	size     int
}

// NewServer returns a server that holds the initial weights.
func NewServer(settings Settings, seed uint64) *Server {
	weights := NewNetwork(settings.Architecture).Start(seed)
	return &Server{
		Weights:  weights,
		Mean:     make([]float32, len(weights)),
		Square:   make([]float32, len(weights)),
		settings: settings,
		size:     len(weights),
	}
}

// Draw returns the clients of a round, in order: all, or a seeded sample.
func Draw[T any](settings Settings, seed uint64, round int, clients []T) []T {
	if len(clients) <= settings.Sample {
		return clients
	}
	rng := random.New(seed, "clients", round)
	drawn := make([]T, 0, settings.Sample)
	for i, c := range clients {
		if rng.IntN(len(clients)-i) < settings.Sample-len(drawn) {
			drawn = append(drawn, c)
		}
	}
	return drawn
}

// Check returns an error unless an update is safe to combine. It reads no state.
func (s *Server) Check(u *Update) error {
	if len(u.Change) == 0 && u.Weight == 0 && u.Windows == 0 && u.Loss == 0 {
		return nil
	}
	if len(u.Change) != s.size || u.Weight < 1 || u.Weight > 1e12 || u.Windows < 1 || u.Windows > min(u.Weight, s.settings.LocalWindows) {
		return errors.New("its update has the wrong shape")
	}
	if !codec.Finite(u.Change) || !codec.Finite([]float64{u.Loss}) {
		return errors.New("its update is not finite")
	}
	// A step of Adam moves no weight by more than 7.3 times the rate, and weights
	// that decay stay under 4.
	steps := (u.Windows + s.settings.Batch - 1) / s.settings.Batch
	most := float32((8 + float64(4*s.settings.decay(u.Weight))) * s.settings.LearningRate * float64(steps))
	if slices.ContainsFunc(u.Change, func(x float32) bool { return x > most || x < -most }) {
		return errors.New("its update is larger than local fitting can make")
	}
	return nil
}

// Apply moves the weights by checked updates. It sums them in the order of their
// contents, so the weights depend on neither the clients' names nor their order.
func (s *Server) Apply(round int, updates []Update) {
	updates = slices.DeleteFunc(slices.Clone(updates), func(u Update) bool { return u.Weight == 0 })
	slices.SortFunc(updates, func(a, b Update) int { return cmp.Or(slices.Compare(a.Change, b.Change), a.Weight-b.Weight) })
	switch {
	case len(updates) == 0:
	case s.settings.Aggregate == "trimmed":
		kernel.Add(s.Weights, s.Weights, trimmedMean(updates, s.settings.Trim))
	case s.settings.Aggregate == "fedadam": // as Reddi et al. (2021) have it, without bias correction
		rate := s.settings.annealed(s.settings.ServerRate, round)
		kernel.Adam(s.Weights, s.Mean, s.Square, weightedMean(updates), 1, 0.9, 0.99, float32(rate), 1e-3)
	default:
		kernel.Add(s.Weights, s.Weights, weightedMean(updates))
	}
}

func weightedMean(updates []Update) []float32 {
	var total float64
	for _, u := range updates {
		total += float64(u.Weight)
	}
	mean := make([]float32, len(updates[0].Change))
	part := make([]float32, len(updates[0].Change))
	for _, u := range updates {
		kernel.Scale(part, u.Change, float32(float64(u.Weight)/total))
		kernel.Add(mean, mean, part)
	}
	return mean
}

// trimmedMean counts every client alike, since a faulty one may also lie about
// its weight. It drops at least one at each end, while one is left.
func trimmedMean(updates []Update, share float64) []float32 {
	n := len(updates)
	drop := min(int(math.Ceil(share*float64(n))), (n-1)/2)
	mean := make([]float32, len(updates[0].Change))
	values := make([]float32, n)
	for i := range mean {
		for j, u := range updates {
			values[j] = u.Change[i]
		}
		slices.Sort(values)
		for _, x := range values[drop : n-drop] {
			mean[i] += x
		}
		mean[i] /= float32(n - 2*drop)
	}
	return mean
}
