package migration

// rescue finds a host for each VNF whose own has failed: the one with the most room left, of those that keep its chain
// within its delay limit. A node that is awake comes first, since one that sleeps would keep the chain down for longer.
func (p *projection) rescue() {
	p.recall(p.before, p.running)
	var stranded []int
	for v, n := range p.before {
		if !p.Nodes[n].CanHost() {
			stranded = append(stranded, v)
		}
	}
	if stranded == nil {
		return
	}
	used := make([]resources, len(p.Nodes))
	with := func(v, n int) resources {
		need := p.need(v)
		return resources{cpu: used[n].cpu + float64(need.cpu*p.perNode[n].cpu), memory: used[n].memory + float64(need.memory*p.perNode[n].memory)}
	}
	for v, n := range p.before {
		used[n] = with(v, n)
	}
	for _, v := range p.largestFirst(stranded) {
		c := p.vnfs[v].chain
		cost := func(n int) float64 {
			const full = 0.95 // a sleeping node is as good as one that would be this full
			p.before[v] = n
			load := with(v, n)
			lateMS := max(p.knownDelayMS(c, p.before)-p.Chains[c].MaxDelayMS, 0)
			return max(load.cpu, load.memory, full*flag(used[n] == resources{})) + flag(lateMS > 0) + lateMS/p.Chains[c].MaxDelayMS
		}
		best := p.servers[0]
		least := cost(best)
		for _, n := range p.servers[1:] {
			if x := cost(n); x < least {
				best = n
				least = x
			}
		}
		p.before[v] = best
		used[best] = with(v, best)
	}
}

// knownDelayMS is a chain's delay, without the VNFs that have no working host yet.
func (m *Model) knownDelayMS(c int, hosts []int) (sum float64) {
	chain := &m.Chains[c]
	at := chain.Ingress
	for i, host := range m.Of(c, hosts) {
		if m.Nodes[host].CanHost() {
			sum += m.paths.DelayMS(at, host) + chain.VNFs[i].DelayMS/m.Nodes[host].Speed
			at = host
		}
	}
	return sum + m.paths.DelayMS(at, chain.Egress)
}
