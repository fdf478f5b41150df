package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

const (
	unnamedSlices = 3     // among which chains that name none are dealt
	laterSlots    = 6     // how far ahead the policy is told where demand is heading
	quantileZ     = 1.645 // bigru.Quantile of a normal distribution
)

// slices groups the chains, each of whose traffic is a column, into the clients of a
// federation. It also returns each client's chains.
func (s *scenario) slices(traffic migration.Traffic) (clients []bigru.Client, chains [][]int) {
	for c, chain := range s.model.Chains {
		name := cmp.Or(chain.Slice, fmt.Sprint("slice-", c%unnamedSlices))
		i := slices.IndexFunc(clients, func(client bigru.Client) bool { return client.Name == name })
		if i < 0 {
			i = len(clients)
			clients = append(clients, bigru.Client{Name: name, Step: s.grid.Step, Calendar: s.seasons, Train: traffic.Slots(), Starts: traffic.Starts})
			chains = append(chains, nil)
		}
		column := forecast.Column{Name: chain.ID, Values: traffic.Column(c)}
		clients[i].Columns = append(clients[i].Columns, column)
		chains[i] = append(chains[i], c)
	}
	return clients, chains
}

// forecast returns what a forecaster would have said of each training slot, all at once. Only the slot
// in hand is planned by where demand is heading, so Later starts at the first that will be planned.
func (s *scenario) forecast(ctx context.Context, f *bigru.Forecaster, traffic migration.Traffic, first int) (_ *migration.Outlook, err error) {
	o := migration.ByStretch(traffic, func(part migration.Traffic, from int) migration.Outlook {
		own, failure := s.forecastStretch(ctx, f.NearOnly(), part, first-from)
		if failure != nil {
			err = failure
			return migration.Outlook{Median: part, Spread: part, Later: part}
		}
		return *own
	})
	return &o, err
}

func (s *scenario) forecastStretch(ctx context.Context, f *bigru.Forecaster, traffic migration.Traffic, first int) (*migration.Outlook, error) {
	blank := func() migration.Traffic { return migration.NewTraffic(traffic.Slots(), traffic.Chains) }
	o := &migration.Outlook{Median: blank(), Spread: blank(), Later: blank()}
	ahead := min(laterSlots, f.Architecture.Horizon)
	first = max(first, 1)
	if first >= traffic.Slots() { // it is over before any slot is planned
		return o, nil
	}
	// Rows of padding let the last slots look ahead too. No forecast that is kept reads them.
	padding := slices.Repeat([]float64{math.NaN()}, ahead*traffic.Chains)
	clients, chains := s.slices(migration.Traffic{Chains: traffic.Chains, Mbps: slices.Concat(traffic.Mbps, padding)})
	for i := range clients {
		next, err := f.BacktestContext(ctx, &clients[i], 0, 1)
		if err != nil {
			return nil, err
		}
		later, err := f.BacktestContext(ctx, &clients[i], first-1+ahead, ahead)
		if err != nil {
			return nil, err
		}
		for j, c := range chains[i] {
			for slot := 1; slot < traffic.Slots(); slot++ {
				median := max(next[j].Median[slot], 0)
				o.Median.Row(slot)[c] = median
				o.Spread.Row(slot)[c] = spreadOf(median, next[j].Upper[slot])
			}
			for slot := first; slot < traffic.Slots(); slot++ {
				o.Later.Row(slot)[c] = max(later[j].Median[slot-first], 0)
			}
		}
	}
	return o, nil
}

func spreadOf(median, upper float64) float64 { return max(upper-median, 0) / quantileZ }

// loadForecaster reads the one in a policy of this task or of forecast.
func loadForecaster(file *policyfile.File) (*bigru.Forecaster, error) {
	var s struct {
		Forecaster *bigru.Forecaster `json:"forecaster"`
	}
	if err := file.Settings(&s); err != nil {
		return nil, err
	}
	return s.Forecaster, loadWeights(s.Forecaster, file)
}

func loadWeights(f *bigru.Forecaster, file *policyfile.File) error {
	if f == nil || f.Architecture.Framing != "relative" {
		return errNoQuantile
	}
	return f.Load(file)
}

var errNoQuantile = errors.New("migration needs a forecaster of the relative framing, which gives a quantile")
