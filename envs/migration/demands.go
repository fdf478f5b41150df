package migration

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Measured demands differ a thousandfold, and a few have bursts of a hundred times their mean.
// So VNFs are sized by their chain's peak, which is what all but this share of slots stay under.
const abovePeak = 0.005

const (
	peakVNFUse   = 0.4 // the most of a typical node that one VNF takes at its chain's peak
	peakTotalUse = 0.7 // the most of all the CPU that the chains take at their joint peak
)

// Ordinary returns the slots that are fit to size a problem by. It leaves out those in which
// all the chains together have many times their usual traffic, as when a collector goes wrong for hours.
func (t Traffic) Ordinary() Traffic {
	const wild, usualShare = 20, 0.75
	means := make([]float64, t.Slots())
	for slot := range means {
		means[slot] = mean(t.Row(slot))
	}
	usual := slices.Sorted(slices.Values(means))[int(usualShare*float64(len(means)))]
	ordinary := Traffic{Chains: t.Chains}
	for slot, mbps := range means {
		if mbps <= wild*usual || usual == 0 {
			ordinary.Mbps = append(ordinary.Mbps, t.Row(slot)...)
		}
	}
	return ordinary
}

// PathMS is the delay from one node straight to another.
func (m *Model) PathMS(from, to int) float64 { return m.paths.DelayMS(from, to) }

// InventFor adds chains that have their ends and delay limits, and gives them VNFs that
// suit a sample of their traffic. A VNF's own delay is as in a chain with the usual limit.
func (m *Model) InventFor(chains []Chain, sample Traffic, usualMS float64, seed uint64) error {
	rng := random.New(seed, "chains")
	for c := range chains {
		chains[c].VNFs = m.drawVNFs(&rng, usualMS)
	}
	crowding := max(float64(len(chains)*PaperNodes)/float64(len(m.servers)*PaperChains), 1)
	hosting := NewModel(m.Problem)
	for c, factor := range m.factors(chains, sample) {
		// Starting hosts are chosen as if every chain carried 3 Mbit/s, so the chain
		// that gets them has needs at which that is the real one's usual load.
		column := sample.Column(c)
		usual := chains[c]
		usual.VNFs = scaled(usual.VNFs, factor*(mean(column)+peak(column))/2/3, crowding)
		if err := hosting.Admit(usual); err != nil {
			return err
		}
		chains[c].Hosts = hosting.Chains[c].Hosts
		chains[c].VNFs = scaled(chains[c].VNFs, factor, crowding)
		m.add(chains[c])
	}
	return nil
}

// scaled multiplies what VNFs need for each Mbit/s, and shares out their fixed memory
// among more chains than the nodes would usually have.
func scaled(vnfs []VNF, factor, crowding float64) []VNF {
	vnfs = slices.Clone(vnfs)
	for i, v := range vnfs {
		vnfs[i].CPUPerMbps = netfill.Rounded(v.CPUPerMbps * factor)
		vnfs[i].MemoryPerMbps = netfill.Rounded(v.MemoryPerMbps * factor)
		vnfs[i].Memory = netfill.Rounded(v.Memory / crowding)
	}
	return vnfs
}

// factors returns what each chain's needs are multiplied by. All share the largest factor that
// keeps to typicalUse and peakTotalUse, but for those that peakVNFUse holds to less.
func (m *Model) factors(chains []Chain, sample Traffic) []float64 {
	all := m.capacity().cpu
	cpu := make([]float64, len(chains))
	ceilings := make([]float64, len(chains))
	for c, chain := range chains {
		var heaviest float64
		for _, v := range chain.VNFs {
			cpu[c] += v.CPUPerMbps
			heaviest = max(heaviest, v.CPUPerMbps)
		}
		column := sample.Column(c)
		ceilings[c] = peakVNFUse * all / float64(len(m.servers)) / (heaviest * max(peak(column), mean(column), slack))
	}
	needed := make([]float64, sample.Slots())
	fits := func(shared float64) bool {
		for slot := range needed {
			needed[slot] = 0
			for c, mbps := range sample.Row(slot) {
				needed[slot] += float64(min(shared, ceilings[c]) * cpu[c] * mbps)
			}
		}
		return mean(needed) <= typicalUse*all && peak(needed) <= peakTotalUse*all
	}
	const halvings = 16
	low := slices.Min(ceilings) / float64(10*len(chains)) // at which all the VNFs would fit on one node
	high := slices.Max(ceilings)
	for range halvings {
		middle := math.Sqrt(low * high)
		if fits(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	for c, ceiling := range ceilings {
		ceilings[c] = min(low, ceiling)
	}
	return ceilings
}

func mean(values []float64) float64 {
	var sum float64
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}

func peak(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)-1-int(abovePeak*float64(len(sorted)))]
}

// Carries reports whether the links could take the mean of some traffic straight from each ingress to its egress.
func (m *Model) Carries(sample Traffic) bool {
	for i, mbps := range m.carried(sample, false) {
		if mbps > m.Links[i].Mbps {
			return false
		}
	}
	return true
}

// WidenFor raises some links' capacities until the mean of some traffic, through the starting
// hosts, takes no more than a third of any. Nor does any one chain's peak, wherever it is moved.
func (m *Model) WidenFor(links []int, sample Traffic) {
	var highest float64
	for c := range m.Chains {
		highest = max(highest, peak(sample.Column(c)))
	}
	carried := m.carried(sample, true)
	for _, i := range links {
		m.Links[i].Mbps = max(m.Links[i].Mbps, netfill.Rounded(3*max(carried[i], highest)))
	}
}

// carried returns each link's mean traffic.
func (m *Model) carried(sample Traffic, throughHosts bool) []float64 {
	carried := make([]float64, len(m.Links))
	for c := range m.Chains {
		var hosts []int
		if throughHosts {
			hosts = m.Chains[c].Hosts
		}
		mbps := mean(sample.Column(c))
		m.hops(&m.Chains[c], hosts, func(links []int32) {
			for _, i := range links {
				carried[i] += mbps
			}
		})
	}
	return carried
}
