package migration

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/input"
	"github.com/troupe/troupe/internal/network"
	"github.com/troupe/troupe/internal/suggest"
)

// An object is a chain or a VNF as a file has it. Its first fault stays in err.
type object struct {
	fields map[string]json.RawMessage
	err    error
}

func (o *object) fail(format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf(format, args...)
	}
}

// newObject refuses a key that looks like a slip for a known one, and ignores other unknown keys.
func newObject(text json.RawMessage, known ...string) *object {
	o := new(object)
	if json.Unmarshal(text, &o.fields) != nil {
		o.fail("expected an object with %s", strings.Join(known, ", "))
	}
	maps.DeleteFunc(o.fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, key := range slices.Sorted(maps.Keys(o.fields)) {
		if meant, ok := suggest.Closest(key, known); ok && o.fields[meant] == nil {
			o.fail("unknown key %q; did you mean %q?", key, meant)
		}
	}
	return o
}

func (o *object) has(key string) bool { return o.fields[key] != nil }

func (o *object) get(key, expected string, pointer any) {
	if !o.has(key) {
		o.fail("%q is missing", key)
	} else if json.Unmarshal(o.fields[key], pointer) != nil {
		o.fail("%q must be %s, not %.40q", key, expected, strings.Trim(string(o.fields[key]), `"`))
	}
}

func (o *object) number(key string) float64 {
	var text json.Number
	o.get(key, "a number", &text)
	x, err := text.Float64()
	if err != nil || x < 0 || x > maxValue {
		o.fail("%q must be from 0 to %g, not %.40s", key, maxValue, text)
	}
	return x
}

func (o *object) label(key string) string {
	var name network.Name
	o.get(key, "a name", &name)
	return name.Text
}

// A chainReader admits a file's chains to a model.
type chainReader struct {
	model      *migration.Model
	nodes      map[string]int
	maxDelayMS float64 // of a chain that gives none
	vnfs       int
}

// read takes JSON objects one after another, or a list of them.
func (r *chainReader) read(file config.File) error {
	if err := input.NewValues(file.Name(), file.Text).Each(r.admit); err != nil {
		return err
	}
	if len(r.model.Chains) == 0 {
		return fmt.Errorf("%s has no chains", file.Name())
	}
	return nil
}

func (r *chainReader) admit(text []byte) error {
	o := newObject(text, "id", "ingress", "egress", "vnfs", "hosts", "max_delay_ms", "slice")
	c := migration.Chain{ID: strings.TrimSpace(o.label("id")), MaxDelayMS: r.maxDelayMS}
	switch {
	case o.err != nil:
		return o.err
	case c.ID == "":
		return errors.New(`"id" is empty`)
	case len(r.model.Chains) == maxChains:
		return fmt.Errorf("there are more than the limit of %d chains", maxChains)
	case strings.EqualFold(c.ID, "time"), strings.ContainsFunc(c.ID, unicode.IsControl):
		return fmt.Errorf("the id %q cannot name a column of traffic", c.ID)
	case slices.ContainsFunc(r.model.Chains, func(other migration.Chain) bool { return other.ID == c.ID }):
		return fmt.Errorf("a second chain has the id %q", c.ID)
	}
	c.Ingress, c.Egress = r.node(o, "ingress", o.label("ingress")), r.node(o, "egress", o.label("egress"))
	if o.has("max_delay_ms") {
		if c.MaxDelayMS = o.number("max_delay_ms"); c.MaxDelayMS == 0 {
			o.fail(`"max_delay_ms" must be above 0`)
		}
	}
	if o.has("slice") {
		c.Slice = o.label("slice")
	}
	if c.VNFs = r.functions(o); o.has("hosts") {
		c.Hosts = r.hosts(o, len(c.VNFs))
	}
	if o.err != nil {
		return fmt.Errorf("chain %q: %w", c.ID, o.err)
	}
	return r.model.Admit(c)
}

func (r *chainReader) functions(o *object) (vnfs []migration.VNF) {
	var list []json.RawMessage
	o.get("vnfs", "a list", &list)
	if r.vnfs += len(list); len(list) == 0 || len(list) > maxChainVNFs || r.vnfs > maxVNFs {
		o.fail("it has %d VNFs, but a chain takes 1 to %d, and all of them %d", len(list), maxChainVNFs, maxVNFs)
		return nil
	}
	for i, text := range list {
		v := newObject(text, "cpu_per_mbps", "memory", "memory_per_mbps", "delay_ms")
		vnfs = append(vnfs, migration.VNF{
			CPUPerMbps: v.number("cpu_per_mbps"), Memory: v.number("memory"), MemoryPerMbps: v.number("memory_per_mbps"), DelayMS: v.number("delay_ms"),
		})
		if v.err != nil {
			o.fail("VNF %d: %w", i+1, v.err)
		}
	}
	return vnfs
}

func (r *chainReader) hosts(o *object, vnfs int) (hosts []int) {
	var labels []network.Name
	if o.get("hosts", "a list of nodes", &labels); len(labels) != vnfs {
		o.fail("it has %d hosts for %d VNFs", len(labels), vnfs)
		return nil
	}
	for _, l := range labels {
		if hosts = append(hosts, r.node(o, "host", l.Text)); !r.model.Nodes[hosts[len(hosts)-1]].CanHost() {
			o.fail("its host %q is a junction, or has no CPU or memory", l.Text)
		}
	}
	return hosts
}

func (r *chainReader) node(o *object, role, name string) int {
	n, err := network.Find(r.nodes, name)
	if err != nil {
		o.fail("its %s %w", role, err)
	}
	return n
}

func nodeIDs(m *migration.Model, nodes []int) (ids []string) {
	for _, n := range nodes {
		ids = append(ids, m.Nodes[n].ID)
	}
	return ids
}

func (s *scenario) writeChains(w io.Writer) error {
	type line struct {
		ID         string          `json:"id"`
		Slice      string          `json:"slice,omitempty"`
		Ingress    string          `json:"ingress"`
		Egress     string          `json:"egress"`
		MaxDelayMS float64         `json:"max_delay_ms"`
		VNFs       []migration.VNF `json:"vnfs"`
		Hosts      []string        `json:"hosts"`
	}
	m, lines := s.model, json.NewEncoder(w)
	for _, c := range m.Chains {
		if err := lines.Encode(line{c.ID, c.Slice, m.Nodes[c.Ingress].ID, m.Nodes[c.Egress].ID, c.MaxDelayMS, c.VNFs, nodeIDs(m, c.Hosts)}); err != nil {
			return err
		}
	}
	return nil
}
