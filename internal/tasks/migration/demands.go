package migration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
)

// A trafficInput is a series, or demand matrices that have been put together as one.
// A run folder keeps that one series, and none of their files.
type trafficInput struct {
	config.File
	notes []string
}

// Decode implements kong.MapperValue.
func (t *trafficInput) Decode(ctx *kong.DecodeContext) error { return t.DecodeWith(ctx, t.read) }

func (t *trafficInput) read(paths []string) (file config.File, err error) {
	var input demands.Input
	file.Path = paths[0]
	if len(paths) == 1 {
		input, err = demands.Read(file.Path)
	} else {
		file.Path += fmt.Sprintf(" and %d more", len(paths)-1)
		input, err = demands.ReadFiles(file.Path, paths)
	}
	file.Text = input.Text
	if input.Matrices > 0 {
		file.KeptAs = "demands.csv"
	}
	t.notes = input.Notes
	return file, err
}

// hasDemands reports whether the traffic has a column for each pair of nodes, and no other.
func (s *scenario) hasDemands() bool {
	return s.Series.Traffic.Path != "" && !slices.ContainsFunc(s.grid.Columns, func(c series.Column) bool { return !demands.IsPair(c.Name) })
}

// A demand is a column of the traffic, with the nodes that it joins.
type demand struct {
	column int
	ends   [2]int
}

// demands returns those between two nodes of the network.
func (s *scenario) demands() (found []demand, _ error) {
	name := s.grid.Name
	if s.Network.Path == "" {
		return nil, fmt.Errorf("%s has demands between nodes: give the --network that they belong to", name)
	}
	finder := demands.NewFinder(s.network)
	var outside []string
	for i, column := range s.grid.Columns {
		ends, err := finder.Column(column.Name)
		switch {
		case errors.Is(err, demands.ErrLeftOut):
			outside = append(outside, column.Name)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		default:
			found = append(found, demand{column: i, ends: ends})
		}
	}
	if finder.ByPlace {
		s.notes = append(s.notes, name+": the network does not name Abilene's nodes, so its twelve are taken to be those of the matrices, in order")
	}
	if outside != nil {
		s.notes = append(s.notes, fmt.Sprintf("%s: demands with an end outside the largest component, left out: %d (first: %.80q)", name, len(outside), outside[0]))
	}
	return found, nil
}

// chainDemands makes a chain of each of the largest demands, and sizes the links that lack a
// capacity. It reads only slots before the test, and none that a later --test-from would add.
func (s *scenario) chainDemands(unsized []int) error {
	all, err := s.demands()
	if err != nil {
		return err
	}
	test, err := s.firstTestSlot(s.grid.Len())
	if err != nil {
		return err
	}
	slots := max(min(test, usualTestSlot(s.grid.Len())), 1)
	ranked, err := s.largest(all, slots)
	if err != nil {
		return err
	}
	if s.ChainCount > len(ranked) || len(ranked) == 0 {
		return fmt.Errorf("%s has %d demands with traffic between nodes in service before the test, and --chain-count is %d", s.grid.Name, len(ranked), s.chainCount())
	}
	chosen := ranked[:cmp.Or(s.ChainCount, min(s.chainCount(), len(ranked), max(maxFigures/s.grid.Len(), 1)))]

	chains := make([]migration.Chain, len(chosen))
	sample := migration.NewTraffic(slots, len(chosen))
	for c, d := range chosen {
		chains[c] = migration.Chain{ID: s.grid.Columns[d.column].Name, Ingress: d.ends[0], Egress: d.ends[1], MaxDelayMS: s.delayLimitMS(d.ends)}
		for slot, mbps := range d.sample {
			sample.Row(slot)[c] = mbps
		}
	}
	sample = sample.Believed().Ordinary()
	if err := s.model.InventFor(chains, sample, s.maxDelayMS(), s.seed); err != nil {
		return fmt.Errorf("%w: raise --max-delay, or leave it out for limits that suit each chain's distance", err)
	}
	s.notes = append(s.notes, fmt.Sprintf("%s: the %d largest of its %d demands become chains, with %.0f%% of the traffic; their VNFs are made up to suit it",
		s.grid.Name, len(chosen), len(all), 100*totalSize(chosen)/totalSize(ranked)))

	if s.network.Unbuilt && !s.model.Carries(sample) {
		s.notes = append(s.notes, s.Network.Name()+": no capacity is installed, and one module a link cannot carry the demands, so the links are sized for them")
		unsized = make([]int, len(s.model.Links))
		for i := range unsized {
			unsized[i] = i
		}
	}
	s.model.WidenFor(unsized, sample)
	return nil
}

// delayLimitMS is --max-delay if that is given. Otherwise a chain between distant ends gets
// the room for its VNFs and their detours that a generated chain has at the least.
func (s *scenario) delayLimitMS(ends [2]int) float64 {
	usual := s.maxDelayMS()
	if s.MaxDelay != 0 {
		return usual
	}
	return max(usual, math.Ceil(s.model.PathMS(ends[0], ends[1])+float64(usual/2)))
}

// A sizedDemand has its Mbit/s in the slots that it was judged on.
type sizedDemand struct {
	demand
	sample []float64
	size   float64
}

// largest ranks the demands that can be served by their mean over the first slots. The
// highest hundredth of a demand's figures is left out, since one wild figure can outweigh months.
func (s *scenario) largest(all []demand, slots int) (ranked []sizedDemand, _ error) {
	for _, d := range all {
		if s.model.Nodes[d.ends[0]].Outage != "" || s.model.Nodes[d.ends[1]].Outage != "" {
			continue
		}
		mbps, err := s.mbpsOf(d.column)
		if err != nil {
			return nil, err
		}
		sized := sizedDemand{demand: d, sample: mbps[:slots]}
		for _, x := range slices.Sorted(slices.Values(sized.sample))[:slots-slots/100] {
			sized.size += x
		}
		if sized.size > 0 {
			ranked = append(ranked, sized)
		}
	}
	slices.SortStableFunc(ranked, func(a, b sizedDemand) int { return cmp.Compare(b.size, a.size) })
	return ranked, nil
}

func totalSize(demands []sizedDemand) (total float64) {
	for _, d := range demands {
		total += d.size
	}
	return total
}

// A source is where a chain's traffic comes from: an equal share of a column, or nothing.
type source struct {
	column, sharers int
}

// sourcesByEnds gives the demand between their ends to the chains that have no column under their ids.
func (s *scenario) sourcesByEnds(sources []source) error {
	all, err := s.demands()
	if err != nil {
		return err
	}
	columns := map[[2]int]int{}
	for _, d := range all {
		columns[d.ends] = d.column
	}
	sharers := map[[2]int]int{}
	for c, chain := range s.model.Chains {
		if sources[c].sharers == 0 {
			sharers[[2]int{chain.Ingress, chain.Egress}]++
		}
	}
	var idle, sharing []string
	for c, chain := range s.model.Chains {
		ends := [2]int{chain.Ingress, chain.Egress}
		column, found := columns[ends]
		switch {
		case sources[c].sharers > 0:
		case !found:
			idle = append(idle, chain.ID)
		default:
			sources[c] = source{column: column, sharers: sharers[ends]}
		}
		if sources[c].sharers > 1 {
			sharing = append(sharing, chain.ID)
		}
	}
	if len(idle) == len(sources) {
		return fmt.Errorf("%s has no demand between the ends of any chain", s.grid.Name)
	}
	if idle != nil {
		s.notes = append(s.notes, fmt.Sprintf("%s: chains with no demand between their ends, which carry nothing: %d (first: %q)", s.grid.Name, len(idle), idle[0]))
	}
	if sharing != nil {
		s.notes = append(s.notes, fmt.Sprintf("%s: chains with the same ends, which share that demand equally: %d (first: %q)", s.grid.Name, len(sharing), sharing[0]))
	}
	return nil
}
