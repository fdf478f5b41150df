package serve

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Hosts are what a server may be called. A web site can point a name of its own at this
// machine, and only the Host header then tells its requests from the user's.
// The zero value has localhost and the addresses of loopback.
type Hosts struct {
	Names      []string
	AnyAddress bool
}

// Has takes a host, with or without a port.
func (h Hosts) Has(address string) bool {
	host := hostname(address)
	if ip, err := netip.ParseAddr(host); err == nil {
		return h.AnyAddress || ip.IsLoopback()
	}
	named := func(name string) bool { return strings.EqualFold(name, host) }
	return named("localhost") || slices.ContainsFunc(h.Names, named)
}

func hostname(address string) string { return (&url.URL{Host: address}).Hostname() }
