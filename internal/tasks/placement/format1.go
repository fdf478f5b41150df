package placement

import "github.com/troupe/troupe/internal/tasks/format1"

// Format1Job implements format1.Recaller.
func (t *trainer) Format1Job(run *format1.Run) *format1.Job {
	var network format1.Network
	for _, node := range t.model.Nodes {
		network.Nodes = append(network.Nodes, format1.Node{ID: node.ID, CPU: node.CPU, Speed: node.Speed})
	}
	for _, link := range t.model.Links {
		network.Links = append(network.Links, format1.Link{A: link.A, B: link.B, DelayMS: link.DelayMS, Mbps: link.Mbps})
	}
	var mix []format1.Request
	for _, given := range t.mix {
		request := format1.Request{Ingress: given.Ingress, Egress: given.Egress, Mbps: given.Mbps}
		for _, vnf := range given.VNFs {
			request.VNFs = append(request.VNFs, format1.VNF{CPU: vnf.CPU, DelayMS: vnf.DelayMS, OutMbps: vnf.OutMbps})
		}
		mix = append(mix, request)
	}
	return run.Placement(network, mix)
}
