package placement

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

const maxRequests, maxID = 200_000, 1024

// A request is a line of a requests file, or the body of one over HTTP.
type request struct {
	strictjson.Labelled

	ID      network.Name `json:"id,omitzero" help:"Comes back in the answer."`
	Ingress network.Name `json:"ingress"`
	Egress  network.Name `json:"egress"`
	Mbps    float64      `json:"mbps" range:"0,1e15" help:"The rate up to the first VNF."`
	VNFs    []vnf        `json:"vnfs" help:"In order, each with cpu, delay_ms and out_mbps."`

	MaxDelayMS *float64 `json:"max_delay_ms,omitzero" range:"0,1e15" help:"It is refused if the best placement takes longer."`
	ArrivalS   *float64 `json:"arrival_s,omitzero" range:"0,1e15" help:"Online: when it arrives."`
	LifetimeS  *float64 `json:"lifetime_s,omitzero" range:"0,1e15" help:"Online: how long it holds its capacity."`
}

type vnf struct {
	strictjson.Labelled

	CPU     float64 `json:"cpu" range:"0,1e15"`
	DelayMS float64 `json:"delay_ms" range:"0,1e15"`
	OutMbps float64 `json:"out_mbps" range:"0,1e15"`
}

// An answer is a line that "policy place" prints.
type answer struct {
	ID      network.Name   `json:"id,omitzero"`
	Hosts   []network.Name `json:"hosts"`
	DelayMS *float64       `json:"delay_ms,omitzero"`
	Route   []network.Name `json:"route,omitzero"`
	Reason  string         `json:"reason,omitzero"`

	ArrivalS  *float64 `json:"arrival_s,omitzero"`
	LifetimeS *float64 `json:"lifetime_s,omitzero"`
}

// An entry is a request as it was given, and as the simulator takes it or why it cannot.
type entry struct {
	given request
	where string // its file and line, if it has them
	placement.Request
	fault error
}

func sound(e entry) bool { return e.fault == nil }

// late returns an error if a delay is past the request's limit.
func (r *request) late(delayMS float64) error {
	if r.MaxDelayMS != nil && delayMS > *r.MaxDelayMS*(1+1e-12) {
		return fmt.Errorf("the best placement that was found takes %.6g ms, over its max_delay_ms", delayMS)
	}
	return nil
}

// inTime returns a method that refuses what another would place past the request's limit.
func (r *request) inTime(method placement.Method) placement.Method {
	return func(c *placement.Case) ([]int, error) {
		hosts, err := method(c)
		if err != nil {
			return nil, err
		}
		return hosts, r.late(c.Delay(&c.Request, hosts))
	}
}

// stay is for ever if the request gives no times.
func (r *request) stay() placement.Stay {
	if r.ArrivalS == nil {
		return placement.Stay{LifetimeS: math.Inf(1)}
	}
	return placement.Stay{ArrivalS: *r.ArrivalS, LifetimeS: *r.LifetimeS}
}

// decodeRequests reads every request of a file that is JSON. A fault in one stays with it.
func decodeRequests(file config.File, log hclog.Logger) (entries []entry, err error) {
	values := textfile.NewValues(file.Name(), file.Text)
	seen := map[string]bool{}
	lines := strictjson.Handwritten{Forgiving: file.StoredBefore(netfill.StrictFormat)}
	err = values.Each(func(text []byte) error {
		if len(entries) == maxRequests {
			return fmt.Errorf("there are more than the limit of %d requests", maxRequests)
		}
		e := entry{where: values.Where()}
		e.fault = lines.Decode(text, &e.given)
		if e.fault != nil {
			var named struct{ ID network.Name }
			_ = json.Unmarshal(text, &named) // without an id, the answer has the request's place
			e.given = request{ID: named.ID}
		}
		if e.given.ID.Text == "" {
			e.given.ID = network.Name{Text: fmt.Sprint("#", len(entries)+1)}
		}
		if seen[e.given.ID.Text] {
			return fmt.Errorf("a second request has the id %.80q", e.given.ID.Text)
		}
		seen[e.given.ID.Text] = true
		entries = append(entries, e)
		return nil
	})
	task.Tell(log, lines.Notes(file.Name())...)
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s has no requests", file.Name())
	} else if err == nil && !slices.ContainsFunc(entries, sound) {
		err = fmt.Errorf("no request can be read: %s: %w", entries[0].where, entries[0].fault)
	}
	return entries, err
}

// resolveAll finds each request's nodes, and puts its line in any fault.
func (s *substrate) resolveAll(entries []entry) {
	// A hint costs a pass over every name, and a file for another network misses on each line.
	misses := map[string]error{}
	find := func(nodes map[string]int, name string) (node int, err error) {
		if err = misses[name]; err == nil {
			node, err = network.Find(nodes, name)
			misses[name] = err
		}
		return node, err
	}
	for i := range entries {
		e := &entries[i]
		if e.fault == nil {
			e.Request, e.fault = s.resolve(&e.given, find)
		}
		if e.fault != nil {
			e.fault = fmt.Errorf("%s: %w", e.where, e.fault)
		}
	}
}

func (s *substrate) resolve(given *request, find func(map[string]int, string) (int, error)) (r placement.Request, err error) {
	if r.Ingress, err = find(s.nodes, given.Ingress.Text); err != nil {
		return r, strictjson.Errorf("ingress", "is unknown: %v", err)
	}
	if r.Egress, err = find(s.nodes, given.Egress.Text); err != nil {
		return r, strictjson.Errorf("egress", "is unknown: %v", err)
	}
	switch {
	case len(given.ID.Text) > maxID:
		return r, strictjson.Errorf("id", "is longer than %d bytes", maxID)
	case len(given.VNFs) == 0 || len(given.VNFs) > placement.MaxVNFs:
		return r, strictjson.Errorf("vnfs", "must have 1 to %d VNFs, not %d", placement.MaxVNFs, len(given.VNFs))
	case given.ArrivalS != nil && given.LifetimeS == nil:
		return r, strictjson.Errorf("lifetime_s", "is missing, and goes with arrival_s")
	case given.ArrivalS == nil && given.LifetimeS != nil:
		return r, strictjson.Errorf("arrival_s", "is missing, and goes with lifetime_s")
	}
	r.Mbps = given.Mbps
	r.VNFs = given.functions()
	return r, nil
}

func (r *request) functions() (vnfs []placement.VNF) {
	for _, v := range r.VNFs {
		vnfs = append(vnfs, placement.VNF{CPU: v.CPU, DelayMS: v.DelayMS, OutMbps: v.OutMbps})
	}
	return vnfs
}

// entry is the reverse of resolve.
func (s *substrate) entry(id string, r *placement.Request) entry {
	ends := s.names([]int{r.Ingress, r.Egress}, false, false)
	e := entry{given: request{ID: network.Name{Text: id}, Ingress: ends[0], Egress: ends[1], Mbps: r.Mbps}, Request: *r}
	for _, v := range r.VNFs {
		e.given.VNFs = append(e.given.VNFs, vnf{CPU: v.CPU, DelayMS: v.DelayMS, OutMbps: v.OutMbps})
	}
	return e
}

// answer words a placement, or why there is none. It names nodes as the request did.
func (s *substrate) answer(e *entry, hosts []int, err error) answer {
	if err != nil {
		return answer{ID: e.given.ID, Reason: err.Error()}
	}
	numbers := e.given.Ingress.Number
	labels := e.given.Ingress.Text != s.Nodes[e.Ingress].ID || e.given.Egress.Text != s.Nodes[e.Egress].ID
	return answer{
		ID: e.given.ID, Hosts: s.names(hosts, numbers, labels), Route: s.names(s.model.Route(&e.Request, hosts), numbers, labels),
		DelayMS: new(math.Round(s.model.Delay(&e.Request, hosts)*1e9) / 1e9),
	}
}
