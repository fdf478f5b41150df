package migration

import (
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// leastKept is for slots without seasons, whose forecasts read few: so far back, a verdict on a suspect figure can still change.
const leastKept = 8192

// persistence is the sight without a forecaster.
func (s *scenario) persistence(older float64) migration.Sight {
	return migration.Sight{Keep: leastKept, Older: older}
}

// sights returns the two ways in which the scenario's methods see ahead.
func (s *scenario) sights(t *trained) (forecasting, persistence migration.Sight) {
	f := t.Forecaster.NearOnly()
	clients, chains := s.slices(migration.NewTraffic(0, len(s.model.Chains)))
	recall := f.Architecture.Recall(&forecast.Client{Step: s.grid.Step, Calendar: s.seasons})
	persistence = s.persistence(t.Older)
	persistence.Keep = min(max(recall, persistence.Keep), maxFigures/len(s.model.Chains)) // so that either can take over from the other
	forecasting = persistence
	forecasting.Forecaster = func(meters []*migration.Meter) migration.Forecaster {
		all := &streams{meters: meters, chains: chains, ahead: min(laterSlots, f.Architecture.Horizon)}
		for i := range clients {
			var series []*suspect.Live
			var trails []*bigru.Trail
			for _, c := range chains[i] {
				series = append(series, &meters[c].Series)
				trails = append(trails, trailOf(meters[c]))
			}
			all.bySlice = append(all.bySlice, f.Stream(&clients[i], series, trails))
		}
		return all
	}
	return forecasting, persistence
}

// trailOf returns nil for a meter that no forecaster has followed, whose stream then starts from the slots that it keeps.
func trailOf(meter *migration.Meter) *bigru.Trail {
	trail := new(bigru.Trail)
	if meter.Trail == nil || codec.Unmarshal(meter.Trail, trail) != nil {
		return nil
	}
	return trail
}

// streams implements migration.Forecaster with FedBi-GRU.
type streams struct {
	meters  []*migration.Meter
	bySlice []*bigru.Stream
	chains  [][]int // of each slice
	ahead   int
}

func (s *streams) Advance() {
	for _, stream := range s.bySlice {
		stream.Advance()
	}
}

// gather stores a figure of each slice's columns under their chains.
func (s *streams) gather(dst []float64, figures func(*bigru.Stream) []float64) {
	for i, stream := range s.bySlice {
		for j, x := range figures(stream) {
			dst[s.chains[i][j]] = x
		}
	}
}

func (s *streams) Median(dst []float64) {
	s.gather(dst, func(stream *bigru.Stream) []float64 { return stream.Medians(1) })
}

func (s *streams) Rest(spread, later []float64) {
	median := slices.Clone(spread)
	s.Median(median)
	s.gather(spread, (*bigru.Stream).Uppers)
	for c, upper := range spread {
		spread[c] = spreadOf(max(median[c], 0), upper)
	}
	s.gather(later, func(stream *bigru.Stream) []float64 { return stream.Medians(s.ahead) })
}

func (s *streams) Save() {
	for i, stream := range s.bySlice {
		for j, trail := range stream.Trails() {
			s.meters[s.chains[i][j]].Trail = codec.Marshal(trail)
		}
	}
}
