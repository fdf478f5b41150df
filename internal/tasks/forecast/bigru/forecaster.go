package bigru

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Client is one site's series.
type Client = forecast.Client

// A Forecaster is a trained model. Its exported fields go in a policy file's
// settings, as JSON, and its Tensors beside them.
type Forecaster struct {
	Architecture Architecture `json:"architecture"`
	Members      []Member     `json:"clients"`

	trusting bool // it takes no value for suspect
	shared   []float32
	endsOnce sync.Once
	allEnds  map[uint64]bool
}

// A Member is what a forecaster keeps of a client that it was trained for.
type Member struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Ends    []uint64 `json:"ends"` // hashes of its columns' last training rows
	Scales  []Scale  `json:"scales,omitempty"`
	Tuned   bool     `json:"tuned"` // it has weights of its own

	// If its rows follow a calendar, these are its seasons and its step, for the export.
	Calendar forecast.Seasons `json:"calendar,omitzero"`
	Step     time.Duration    `json:"step,omitzero"`

	Weights codec.Floats `json:"-"` // if it is Tuned; a policy file has them as a tensor
}

// NewForecaster returns the forecaster of some shared weights, and of members
// that were made from them.
func NewForecaster(a Architecture, shared []float32, members ...Member) *Forecaster {
	return &Forecaster{Architecture: a, Members: members, shared: shared}
}

// personalWindows is shared out among the clients, which bounds the time that
// fine-tuning takes however many there are.
const personalWindows = 2_500_000

// Member returns the fitter's client as one of so many that share some weights.
// One that is alone has nothing to fine-tune away from.
func (f *Fitter) Member(shared []float32, clients int) Member {
	m := Member{Name: f.clients[0].Name, Columns: f.clients[0].Names(), Scales: f.scales[0], Tuned: f.settings.Personal && clients > 1}
	if c := f.clients[0]; c.Calendar != (forecast.Seasons{}) {
		m.Calendar = c.Calendar
		m.Step = c.Step
	}
	for _, column := range f.clients[0].Columns {
		if e := endingOf(column.Values[:f.clients[0].Train]); e.telling() {
			m.Ends = append(m.Ends, e.hash())
		}
	}
	if m.Tuned {
		m.Weights = f.personalise(shared, min(personalWindows/clients, 2*f.settings.Rounds*f.settings.LocalWindows))
	}
	return m
}

// Shared returns the forecaster without anyone's fine-tuning.
func (f *Forecaster) Shared() *Forecaster { return f.TunedFor(nil) }

// TunedFor returns the forecaster without the fine-tuning of any but the named clients.
func (f *Forecaster) TunedFor(clients map[string]bool) *Forecaster {
	members := slices.Clone(f.Members)
	for i, m := range members {
		members[i].Tuned = m.Tuned && clients[m.Name]
	}
	return NewForecaster(f.Architecture, f.shared, members...)
}

// Trusting returns the forecaster for series whose suspect values have been replaced
// already, and which it therefore takes as they are.
func (f *Forecaster) Trusting() *Forecaster {
	trusting := NewForecaster(f.Architecture, f.shared, f.Members...)
	trusting.trusting = true
	return trusting
}

// NearOnly returns the forecaster without its far decoder, and so with the near one's horizon.
func (f *Forecaster) NearOnly() *Forecaster {
	if !f.Architecture.HasFar() {
		return f
	}
	a := f.Architecture
	a.Horizon = a.near()
	size := NewNetwork(a).Size // the near decoder's weights come first
	members := slices.Clone(f.Members)
	for i, m := range members {
		if m.Tuned {
			members[i].Weights = m.Weights[:size]
		}
	}
	near := NewForecaster(a, f.shared[:size], members...)
	near.trusting = f.trusting
	return near
}

// Knows reports whether the forecaster was trained for a client.
func (f *Forecaster) Knows(client string) bool { return f.Member(client) != nil }

// Member returns what the forecaster keeps of a client, or nil.
func (f *Forecaster) Member(client string) *Member {
	if i := slices.IndexFunc(f.Members, func(m Member) bool { return m.Name == client }); i >= 0 {
		return &f.Members[i]
	}
	return nil
}

// Tensors returns views of the shared weights, and of each member's as one vector.
func (f *Forecaster) Tensors() []policyfile.Tensor {
	tensors := policyfile.Views(&NewNetwork(f.Architecture).Layout, f.shared)
	for i, m := range f.Members {
		if m.Tuned {
			tensors = append(tensors, policyfile.Tensor{Name: fmt.Sprint("client.", i), Shape: []int{len(m.Weights)}, Data: m.Weights})
		}
	}
	for i := range tensors {
		tensors[i].Name = "forecaster." + tensors[i].Name
	}
	return tensors
}

// Load reads the tensors of a forecaster whose exported fields have been set.
func (f *Forecaster) Load(file *policyfile.File) error {
	if err := f.Architecture.Check(); err != nil {
		return err
	}
	n := NewNetwork(f.Architecture)
	for i := range f.Members {
		m := &f.Members[i]
		t := file.Tensor(fmt.Sprint("forecaster.client.", i))
		if m.Tuned && (t == nil || len(t.Data) != n.Size) || n.plain() && len(m.Scales) != n.Columns {
			return fmt.Errorf("the policy lacks part of client %q", m.Name)
		} else if m.Tuned {
			m.Weights = t.Data
		}
	}
	if err := file.Covers(&n.Layout); err != nil {
		return err
	}
	f.shared = make([]float32, n.Size)
	return file.Fill(NewForecaster(f.Architecture, f.shared).Tensors())
}

// SharedWeights are those of the federation, before any client's fine-tuning.
func (f *Forecaster) SharedWeights() []float32 { return f.shared }
