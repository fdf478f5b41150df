package network

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// used are the attributes of all the tasks.
var used = []string{"cpu", "memory", "speed", "idle_watts", "peak_watts", "switch_watts", Mbps, DelayMS, "load", "queue", "packets_per_s", "snr_db"}

// withAttrs returns a path of three nodes, whose last node and last link have some attributes.
func withAttrs(t *testing.T, ofNode, ofLink string) *Network {
	t.Helper()
	text := fmt.Sprintf(`{"nodes": [{"id": "a", "cpu": 1}, {"id": "b"}, {%s}], "edges": [{"source": "a", "target": "b", "mbps": 1, "delay_ms": 1}, {%s}]}`,
		strings.TrimSuffix(`"id": "c", `+ofNode, ", "), strings.TrimSuffix(`"source": "b", "target": "c", `+ofLink, ", "))
	n, err := Parse("n.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestFiguresUnderOtherNamesAreUsedWhereTheyAreCertain(t *testing.T) {
	for _, c := range []struct {
		node, link string
		want       Attrs
	}{
		{node: `"cores": 8, "RAM": 32`, want: Attrs{"cpu": 8, "memory": 32}},
		{node: `"vCPUs": "8"`, want: Attrs{"cpu": 8}},
		{node: `"numCpuCores": 0`, want: Attrs{"cpu": 0}},
		{node: `"CPU-Capacity": 8, "max_cpu": 8`, want: Attrs{"cpu": 8}},
		{node: `"resources": {"cpu": 8, "memory": 4}`, want: Attrs{"cpu": 8, "memory": 4}},
		{node: `"cpu": 8, "cores": 16`, want: Attrs{"cpu": 8, "cores": 16}},
		{node: `"idle_power_w": 80, "MaxPowerKW": 0.2`, want: Attrs{"idle_watts": 80, "peak_watts": 200}},
		{link: `"bandwidth_gbps": 2.5, "latency_ms": 3`, want: Attrs{Mbps: 2500, DelayMS: 3}},
		{link: `"Capacity (Mbit/s)": 40, "PropagationDelayUs": 250`, want: Attrs{Mbps: 40, DelayMS: 0.25}},
		{link: `"bw": "10 Gb/s", "delay": "5ms"`, want: Attrs{Mbps: 10000, DelayMS: 5}},
		{link: `"bps": 1e8, "delay_s": 0.0041`, want: Attrs{Mbps: 100, DelayMS: 4.1}},
		{link: `"capacity": 3, "capacity_unit": "Gbps", "rtt_ms": 8`, want: Attrs{Mbps: 3000, DelayMS: 4}},
		{link: `"LinkSpeed": "10", "LinkSpeedUnits": "G"`, want: Attrs{Mbps: 10000}},
		{link: `"LinkSpeed": "<10", "LinkSpeedRaw": 1e10`, want: Attrs{Mbps: 10000}},
		{link: `"capacity_mbps": 100, "LinkLabel": "OC-192c"`, want: Attrs{Mbps: 100}},
		{node: `"status": {"allocatable": {"cpu": "3"}}`, want: Attrs{"cpu": 3}},
		{node: `"nproc": 2`, want: Attrs{"cpu": 2}},
		{link: `"length_km": 8000`, want: Attrs{FibreKM: 8000}},
		{link: `"distance": "500 m"`, want: Attrs{FibreKM: 0.5}},
		{link: `"pps": 900, "buffer_packets": 20`, want: Attrs{"packets_per_s": 900, "queue": 20}},
	} {
		n := withAttrs(t, c.node, c.link)
		got := n.Nodes[2].Attrs
		if c.link != "" {
			got = n.Links[1].Attrs
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s%s: %s", c.node, c.link, diff)
		}
		if err := n.Misnamed(used...); err != nil {
			t.Errorf("%s%s: %v", c.node, c.link, err)
		}
	}
}

func TestFiguresThatAreNotCertainAreRefusedByName(t *testing.T) {
	refused := func(n *Network, attrs string) {
		name, _, _ := strings.Cut(attrs, ":")
		err := n.Misnamed(used...)
		if err == nil || !strings.Contains(err.Error(), strings.TrimSuffix(name, `"`)) {
			t.Errorf("%s gave %v", attrs, err)
		}
	}
	for _, attrs := range []string{
		`"NodeCap": 0`, `"nodecap": 4`, `"capacity": 4`, `"CAP": 4`, `"compute": 4`, `"mips": 4000`, `"cpu_millicores": 500`, `"cores": "many"`,
		`"cores": 4, "vcpu": 8`, `"ram": "16GB"`, `"memory_gb": 16`, `"memGB": 16`, `"cpu_ghz": 2.4`, `"idle_power": 80`, `"power": 200`,
		`"bandwidth": 100`, `"processing_delay_ms": 2`, `"hardware": {"cpus": 4}`, `"cores": -1`, `"status": "flapping"`, `"status": 2`,
	} {
		refused(withAttrs(t, attrs, ""), attrs)
	}
	for _, attrs := range []string{
		`"LinkFwdCap": 100, "LinkLabel": "OC-192c"`, `"LinkFwdCap": 100, "LinkSpeedRaw": 1e9`, `"LinkBkwdCap": 100`, `"linkfwdcap": 100`, `"BW": 10`, `"bandwidth": "10G"`,
		`"capacity": 10`, `"speed": 10`, `"LinkSpeed": 10`, `"rate": 10`, `"throughput": 10`, `"bandwidth_MBps": 10`, `"bandwidth": "10 MB/s"`,
		`"bandwidth_mbps": "1 Gbps"`, `"bandwidth": [10, 20]`, `"bandwidth": {"value": 10}`, `"uplink_mbps": 10`,
		`"LinkDelay": 40`, `"latency": 5`, `"lat": 5`, `"rtt": 5`, `"delays": 5`, `"ping": 5`, `"min_latency": 5`,
		`"dist": 5`, `"snr": 20`, `"SINR_dB": 20`, `"queue_size": 20`, `"utilization": 0.5`,
	} {
		refused(withAttrs(t, "", attrs), attrs)
	}
}

func TestOtherAttributesAreNoFigures(t *testing.T) {
	n := withAttrs(t,
		`"capital": 1, "core": true, "score": 3, "cpu_usage": 0.2, "memory_usage": 0.4, "cpu_model": "EPYC", "disk_capacity": 9, "program": 2, `+
			`"state": "Ohio", "uptime": 0, "clients": 0, "cores": null, "autoupdater": {"enabled": false}, "tx_power": 20, "frequency": 2412`,
		`"weight": 0, "cost": 0, "loss": 1, "loss_rate": 0.1, "jitter_ms": 1, "bandwidth_cost": 3, "total_bits": 8, "down": 50, "latency": NaN`)
	if err := n.Misnamed(used...); err != nil || n.HasOutages() {
		t.Errorf("got %v, and outages: %v", err, n.HasOutages())
	}
	if err := withAttrs(t, `"NodeCap": 1`, `"bandwidth": 1, "packets_per_s": 9`).Misnamed("packets_per_s"); err != nil {
		t.Errorf("a task is refused for figures that it does not use: %v", err)
	}
}
