package network

import "fmt"

// otherNames are what people call an attribute, in a unit that they do not say.
var otherNames = map[string][]string{
	Mbps:     {"bandwidth", "bw", "capacity"},
	DelayMS:  {"delay", "latency", "latency_ms"},
	"snr_db": {"snr", "sinr", "sinr_db"},
	"cpu":    {"cpus", "cores", "vcpu", "vcpus"},
}

// Misnamed returns an error if nothing in the network has one of the attributes, and
// something has a likely other name for it. A task would otherwise make up a figure
// that the user believes they gave.
func (n *Network) Misnamed(attributes ...string) error {
	has := func(name string) bool {
		for _, link := range n.Links {
			if _, given := link.Attrs[name]; given {
				return true
			}
		}
		for _, node := range n.Nodes {
			if _, given := node.Attrs[name]; given && name != "capacity" { // which on a node is not a link's
				return true
			}
		}
		return false
	}
	for _, wanted := range attributes {
		for _, other := range otherNames[wanted] {
			if n.Format != SNDlibNative && n.Format != SNDlibXML && has(other) && !has(wanted) {
				return fmt.Errorf("it has %q and no %q: rename it if it is that, in that unit, and otherwise remove it", other, wanted)
			}
		}
	}
	return nil
}
