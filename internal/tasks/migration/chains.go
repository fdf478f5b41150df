package migration

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/encoding/textfile"
)

// A chainLine is a chain as a file has it.
type chainLine struct {
	strictjson.Labelled

	ID         network.Name      `json:"id"`
	Slice      network.Name      `json:"slice,omitzero"`
	Ingress    network.Name      `json:"ingress"`
	Egress     network.Name      `json:"egress"`
	MaxDelayMS *float64          `json:"max_delay_ms,omitzero"`
	VNFs       []json.RawMessage `json:"vnfs"` // each a vnfLine
	Hosts      []network.Name    `json:"hosts,omitzero"`
}

type vnfLine struct {
	strictjson.Labelled
	migration.VNF
}

// A chainReader admits a file's chains to a model.
type chainReader struct {
	model      *migration.Model
	nodes      map[string]int
	maxDelayMS float64 // of a chain that gives none
	vnfs       int
	givenHosts []int
	lines      strictjson.Handwritten
}

// readChains takes JSON objects one after another, or a list of them.
func (s *scenario) readChains(maxDelayMS float64) error {
	file := s.Chains
	r := &chainReader{model: s.model, nodes: s.network.Index(), maxDelayMS: maxDelayMS}
	r.lines.Forgiving = file.StoredBefore(netfill.StrictFormat)
	if err := textfile.NewValues(file.Name(), file.Text).Each(r.admit); err != nil {
		return err
	}
	if len(r.model.Chains) == 0 {
		return fmt.Errorf("%s has no chains", file.Name())
	}
	s.notes = append(s.notes, r.lines.Notes(file.Name())...)
	s.givenHosts = r.givenHosts

	hosts := s.model.Start()
	stranded := s.model.Evacuate(hosts)
	if stranded == 0 {
		return nil
	}
	for c := range s.model.Chains {
		copy(s.model.Chains[c].Hosts, s.model.Of(c, hosts))
	}
	s.notes = append(s.notes, fmt.Sprintf("%s: VNFs whose hosts are offline, cut off or without CPU, and which start on other nodes: %d", file.Name(), stranded))
	return nil
}

func (r *chainReader) admit(text []byte) error {
	var line chainLine
	err := r.lines.Decode(text, &line)
	c := migration.Chain{ID: strings.TrimSpace(line.ID.Text), Slice: line.Slice.Text, MaxDelayMS: r.maxDelayMS}
	switch {
	case c.ID == "":
		return cmp.Or(err, errors.New(`"id" is empty`))
	case len(r.model.Chains) == maxChains:
		return fmt.Errorf("there are more than the limit of %d chains", maxChains)
	case strings.EqualFold(c.ID, "time"), strings.ContainsFunc(c.ID, unicode.IsControl):
		return fmt.Errorf("the id %q cannot name a column of traffic", c.ID)
	case slices.ContainsFunc(r.model.Chains, func(other migration.Chain) bool { return other.ID == c.ID }):
		return fmt.Errorf("a second chain has the id %q", c.ID)
	case err == nil:
		err = r.resolve(&line, &c)
	}
	if err != nil {
		return fmt.Errorf("chain %q: %w", c.ID, err)
	}
	if c.Hosts == nil {
		r.givenHosts = append(r.givenHosts, slices.Repeat([]int{migration.AsPlanned}, len(c.VNFs))...)
	}
	r.givenHosts = append(r.givenHosts, c.Hosts...)
	return r.model.Admit(c)
}

// resolve checks the rest of a line, and puts it in the chain.
func (r *chainReader) resolve(line *chainLine, c *migration.Chain) (err error) {
	if c.Ingress, err = r.end("ingress", line.Ingress); err != nil {
		return err
	}
	if c.Egress, err = r.end("egress", line.Egress); err != nil {
		return err
	}
	if line.MaxDelayMS != nil {
		c.MaxDelayMS = *line.MaxDelayMS
		if err := validate.Above(`"max_delay_ms"`, c.MaxDelayMS, 0, maxValue); err != nil {
			return err
		}
	}
	if c.VNFs, err = r.functions(line.VNFs); err != nil || line.Hosts == nil {
		return err
	}
	c.Hosts, err = r.hosts(line.Hosts, len(c.VNFs))
	return err
}

func (r *chainReader) functions(list []json.RawMessage) ([]migration.VNF, error) {
	r.vnfs += len(list)
	if len(list) == 0 || len(list) > maxChainVNFs || r.vnfs > maxVNFs {
		return nil, fmt.Errorf("it has %d VNFs, but a chain takes 1 to %d, and all of them %d", len(list), maxChainVNFs, maxVNFs)
	}
	vnfs := make([]migration.VNF, len(list))
	for i, text := range list {
		var v vnfLine
		err := r.lines.Decode(text, &v)
		vnfs[i] = v.VNF
		if err := validate.First(err,
			validate.Between(`"cpu_per_mbps"`, v.CPUPerMbps, 0, maxValue), validate.Between(`"memory"`, v.Memory, 0, maxValue),
			validate.Between(`"memory_per_mbps"`, v.MemoryPerMbps, 0, maxValue), validate.Between(`"delay_ms"`, v.DelayMS, 0, maxValue),
		); err != nil {
			return nil, fmt.Errorf("VNF %d: %w", i+1, err)
		}
	}
	return vnfs, nil
}

func (r *chainReader) hosts(names []network.Name, vnfs int) (hosts []int, _ error) {
	if len(names) != vnfs {
		return nil, fmt.Errorf("it has %d hosts for %d VNFs", len(names), vnfs)
	}
	for _, name := range names {
		host, err := r.node("host", name)
		if err != nil {
			return nil, err
		}
		if r.model.Nodes[host].Junction { // a VNF is moved off any other node that cannot host it
			return nil, fmt.Errorf("its host %q is a junction", name.Text)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// end finds a chain's ingress or egress, which must be in service.
func (r *chainReader) end(role string, name network.Name) (int, error) {
	n, err := r.node(role, name)
	if err == nil && r.model.Nodes[n].Outage != "" {
		err = fmt.Errorf("its %s %q is %s", role, name.Text, r.model.Nodes[n].Outage)
	}
	return n, err
}

func (r *chainReader) node(role string, name network.Name) (int, error) {
	n, err := network.Find(r.nodes, name.Text)
	if err != nil {
		return 0, fmt.Errorf("its %s %w", role, err)
	}
	return n, nil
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
	m := s.model
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false) // a demand's id has a ">"
	for _, c := range m.Chains {
		if err := lines.Encode(line{
			ID:         c.ID,
			Slice:      c.Slice,
			Ingress:    m.Nodes[c.Ingress].ID,
			Egress:     m.Nodes[c.Egress].ID,
			MaxDelayMS: c.MaxDelayMS,
			VNFs:       c.VNFs,
			Hosts:      nodeIDs(m, c.Hosts),
		}); err != nil {
			return err
		}
	}
	return nil
}
