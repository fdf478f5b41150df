package network

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryWayOfSayingThatSomethingIsDown(t *testing.T) {
	for attrs, want := range map[string]bool{
		`"is_online": false`: true, `"isOnline": 0`: true, `"online": "no"`: true, `"up": false`: true, `"Enabled": "False"`: true,
		`"active": 0`: true, `"available": false`: true, `"down": true`: true, `"disabled": "yes"`: true, `"failed": 1`: true,
		`"status": "down"`: true, `"Status": "OFFLINE"`: true, `"state": "Down"`: true, `"oper-status": "lower-layer-down"`: true,
		`"ifOperStatus": 2`: true, `"admin_status": "administratively down"`: true, `"LinkStatus": "Planned"`: true, `"status": false`: true,
		`"status": {"value": "offline", "label": "Offline"}`: true, `"flags": {"online": false}`: true, `"properties": {"status": "down"}`: true,
		`"status": "up", "enabled": false`: true, `"maintenance": true`: true,
		`"host_status": "down"`: true, `"server_state": "down"`: true, `"device_status": "offline"`: true, `"interface_status": "down"`: true,
		`"power_state": "off"`: true, `"connected": false`: true, `"spec": {"unschedulable": true}`: true, `"unschedulable": true`: true,
		`"state": "SHUTOFF"`: true, `"state": "poweredOff"`: true, `"state": "terminated"`: true, `"state": "LINK_DOWN"`: true,
		`"status": {"phase": "Failed"}`: true, `"carrier": false`: true, `"availability": "drain"`: true, `"availability": 0`: true, `"line_protocol": "down"`: true,
		`"state": "Ohio"`: false, `"availability": 0.99`: false, `"state": "North Down"`: false, `"carrier": "Telia"`: false, `"powerState": "poweredOn"`: false,
		`"link_state": "LINK_UP"`: false, `"home_state": "Ohio"`: false, `"stp_state": "disabled"`: false,
		`"is_online": true`: false, `"status": "active"`: false, `"down": false`: false, `"ifOperStatus": 1`: false, `"status": null`: false,
	} {
		ofNode := withAttrs(t, attrs, "")
		ofLink := withAttrs(t, "", attrs)
		if ofNode.Nodes[2].Offline != want || ofNode.Live(ofNode.Links[1]) == want || ofLink.Links[1].Dead != want {
			t.Errorf("%s: want down to be %v", attrs, want)
		}
		if err := ofLink.Misnamed(); err != nil || !ofLink.Live(ofLink.Links[0]) {
			t.Errorf("%s: %v, or another link is dead", attrs, err)
		}
	}
	for _, attrs := range []string{
		`"source_tq": 0, "target_tq": 1`, `"target_tq": 0`, `"tq": 0`, `"quality": 0`, `"cost": Infinity`, `"etx": "INFINITE"`, `"weight": "inf"`,
		`"mbps": 0`, `"capacity": 0`, `"LinkFwdCap": 0`, `"LinkSpeedRaw": 0`, `"packets_per_s": 0`, `"delay_ms": Infinity`, `"loss": 100`,
	} {
		n := withAttrs(t, "", attrs)
		if err := n.Misnamed(used...); err != nil || !n.Links[1].Dead {
			t.Errorf("%s: the link is live, or %v", attrs, err)
		}
	}
}

func TestADeadLinkBesideALiveOne(t *testing.T) {
	const (
		live = `{"source": "a", "target": "b", "mbps": 10, "delay_ms": 9}`
		dead = `{"source": "b", "target": "a", "mbps": 90, "delay_ms": 1, "type": "wifi", "status": "down"}`
		olsr = `{"source": "a", "target": "b", "cost": 4096}`
	)
	for _, c := range []struct {
		header string
		links  []string
		dead   bool
	}{
		{header: `"directed": false`, links: []string{dead, live}},
		{header: `"type": "NetworkGraph"`, links: []string{dead, live}},
		{header: `"directed": true`, links: []string{dead, live}, dead: true}, // it is down in one direction
		{header: `"type": "NetworkGraph", "metric": "ETX"`, links: []string{olsr}, dead: true},
	} {
		n, err := Parse("n", []byte(`{`+c.header+`, "nodes": [{"id": "a"}, {"id": "b"}], "links": [`+strings.Join(c.links, ",")+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		link := n.Links[0]
		if link.Dead != c.dead || !c.dead && (link.Attrs[Mbps] != 10 || link.Attrs[DelayMS] != 9) {
			t.Errorf("%s: got %+v", c.header, link)
		}
	}
}

func TestAStatusInDoubtIsRefused(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{a: `"state": "ACTIVE"`, b: `"state": "RESCUE"`, want: `"b" has "state" of "RESCUE"`},
		{a: `"state": "RESCUE"`, b: `"state": "up"`, want: `"a" has "state" of "RESCUE"`},
		{a: `"bgp_state": "up"`, b: `"bgp_state": "down"`, want: `"b" has "bgp_state" of "down"`},
		{a: `"power_state": 1`, b: `"power_state": 4`, want: `"b" has "power_state" of "4"`},
		{a: `"state": "OK"`, b: `"state": "TX"`, want: "<nil>"},
		{a: `"state": "Unknown"`, b: `"state": "Ohio"`, want: "<nil>"},
	} {
		n, err := Parse("n", []byte(`{"nodes": [{"id": "a", `+c.a+`}, {"id": "b", `+c.b+`}], "links": [{"source": "a", "target": "b"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(n.Misnamed()); !strings.Contains(got, c.want) {
			t.Errorf("%s beside %s: got %s, want %s", c.a, c.b, got, c.want)
		}
	}
}
