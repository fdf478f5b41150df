package serve

import "testing"

func TestHosts(t *testing.T) {
	named := Hosts{Names: []string{"policy.test"}, AnyAddress: true}
	for address, want := range map[string][2]bool{
		"LocalHost:1": {true, true}, "127.0.0.2": {true, true}, "[::1]:80": {true, true},
		"192.0.2.1:80": {false, true}, "Policy.Test:80": {false, true},
		"127.0.0.1.other.test": {false, false}, "": {false, false},
	} {
		if got := [2]bool{Hosts{}.Has(address), named.Has(address)}; got != want {
			t.Errorf("%q: got %v, want %v", address, got, want)
		}
	}
}
