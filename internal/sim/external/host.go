package external

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A Hosted simulator is one of ours, as another program plays it.
type Hosted struct {
	envs.Simulator
	Name        string
	Constrained bool // its steps have costs and budgets
	Setup       any  // what may be known before an episode, for the first line
}

// A host is the program's side of the protocol.
type host struct {
	Hosted
	shape  envs.Shape
	copies map[int]*hosted

	// The memory of an answer, which is used again.
	observations []float32
	allowed      []bool
	frame        []byte
}

type hosted struct {
	envs.Env
	allowed []bool
	running bool // it has been reset or loaded, and its episode has not ended
}

// Host answers requests for a simulator until its input ends. It takes any action of the
// simulator's: one that the mask forbids stands for that of Permitted.
func Host(in io.Reader, out io.Writer, simulator Hosted) error {
	h := &host{Hosted: simulator, shape: simulator.Shape(), copies: map[int]*hosted{}}
	first := struct {
		greeting
		Setup any `json:"setup,omitempty"`
	}{
		greeting: greeting{
			Troupe:      protocolVersion,
			Description: vecenv.Description{Name: h.Name, Shape: h.shape},
			Snapshots:   true,
			Binary:      true,
			Constrained: h.Constrained,
		},
		Setup: h.Setup,
	}
	lines := json.NewEncoder(out)
	if err := lines.Encode(first); err != nil {
		return err
	}
	messages := bufio.NewScanner(in)
	messages.Buffer(nil, subprocess.MaxMessageBytes)
	messages.Split(subprocess.ScanMessages)
	for messages.Scan() {
		message := messages.Bytes()
		if len(bytes.TrimSpace(message)) == 0 {
			continue
		}
		answer, err := h.answer(message)
		switch {
		case err != nil:
			return errors.Join(err, lines.Encode(reply{Error: err.Error()}))
		case subprocess.IsFrame(message):
			h.frame = answer.frame(h.frame)
			_, err = out.Write(h.frame)
		default:
			err = lines.Encode(answer)
		}
		if err != nil {
			return err
		}
	}
	return messages.Err()
}

// Permitted returns an action if a mask allows it, and otherwise the first that it does. So an
// agent that knows nothing of masks can play, and still breaks none.
func Permitted(action int, allowed []bool) int {
	if len(allowed) == 0 || allowed[action] {
		return action
	}
	return slices.Index(allowed, true)
}

func parseRequest(message []byte) (*request, error) {
	if subprocess.IsFrame(message) {
		return readRequest(message)
	}
	var line struct {
		Do      string       `json:"do"`
		Copies  []int        `json:"copies"`
		Seeds   []int        `json:"seeds,omitempty"`
		Actions codec.Floats `json:"actions,omitempty"`
		States  []string     `json:"states,omitempty"`
	}
	if err := strictjson.DecodeKnown(message, &line); err != nil {
		return nil, fmt.Errorf("a request: %w", err)
	}
	r := &request{Do: line.Do, Copies: line.Copies, States: line.States, rows: line.Actions}
	for _, seed := range line.Seeds {
		r.Seeds = append(r.Seeds, uint64(seed))
	}
	return r, nil
}

func (h *host) answer(message []byte) (*reply, error) {
	r, err := parseRequest(message)
	if err != nil {
		return nil, err
	}
	n := len(r.Copies)
	switch {
	case r.Do == "reset" && len(r.Seeds) == n:
		return h.each(r, h.newReply(n), func(i int, c *hosted) error {
			c.Reset(r.Seeds[i])
			c.running = true
			return nil
		})
	case r.Do == "step" && len(r.rows) == n:
		return h.step(r)
	case r.Do == "load" && len(r.States) == n:
		return h.each(r, h.newReply(n), func(i int, c *hosted) error { return c.load(r.States[i]) })
	case r.Do == "save":
		return h.save(r.Copies)
	}
	return nil, errors.New(`a request must "do" a reset, step, load or save, with a seed, an action or a state for each of its "copies"`)
}

// newReply has room for what some copies show.
func (h *host) newReply(n int) *reply {
	a := new(reply)
	h.observations = zeros(h.observations, n*h.shape.Observations)
	a.Observations = slices.AppendSeq(make([][]float32, 0, n), slices.Chunk(h.observations, h.shape.Observations))
	if h.shape.Masked {
		h.allowed = zeros(h.allowed, n*h.shape.Actions)
		a.Allowed = slices.AppendSeq(make([][]bool, 0, n), slices.Chunk(h.allowed, h.shape.Actions))
	}
	return a
}

func zeros[T any](memory []T, n int) []T { return append(memory[:0], make([]T, n)...) }

// each changes a request's copies, and puts what they then show in the answer.
func (h *host) each(r *request, a *reply, change func(i int, c *hosted) error) (*reply, error) {
	const leastShare = 8 // of copies, for a core
	copies := make([]*hosted, len(r.Copies))
	share := max(len(copies)/(4*parallel.Cores()), leastShare)
	for i, number := range r.Copies {
		if h.copies[number] == nil {
			h.copies[number] = &hosted{Env: h.New()}
		}
		copies[i] = h.copies[number]
		if i > 0 && number <= r.Copies[i-1] { // a copy may come twice, and must take its steps in order
			share = len(copies)
		}
	}
	faults := make([]error, (len(copies)+share-1)/share)
	parallel.For(len(faults), func(part int) {
		for i := part * share; i < min((part+1)*share, len(copies)); i++ {
			c := copies[i]
			if err := change(i, c); err != nil {
				faults[part] = fmt.Errorf("copy %d %w", r.Copies[i], err)
				return
			}
			var allowed []bool
			if h.shape.Masked {
				allowed = a.Allowed[i]
			}
			c.Observe(a.Observations[i], allowed)
			c.allowed = append(c.allowed[:0], allowed...)
		}
	})
	return a, cmp.Or(faults...)
}

var errNotRunning = errors.New("has no episode in progress: reset it")

func (h *host) step(r *request) (*reply, error) {
	n := len(r.Copies)
	a := h.newReply(n)
	a.Rewards = make([]float64, n)
	a.Terminated = make([]bool, n)
	a.Truncated = make([]bool, n)
	a.Instant = make([]bool, n)
	if h.Constrained {
		a.Costs = make([]float64, n)
		a.Budgets = make([]float64, n)
	}
	return h.each(r, a, func(i int, c *hosted) error {
		action := int(r.rows[i])
		switch {
		case !c.running:
			return errNotRunning
		case float32(action) != r.rows[i] || action < 0 || action >= h.shape.Actions:
			return fmt.Errorf("was given the action %v, and needs a whole number from 0 to %d", r.rows[i], h.shape.Actions-1)
		}
		step := c.Step(Permitted(action, c.allowed))
		c.running = !step.Terminated && !step.Truncated
		a.Rewards[i] = step.Reward
		a.Terminated[i] = step.Terminated
		a.Truncated[i] = step.Truncated
		a.Instant[i] = step.Instant
		if h.Constrained {
			a.Costs[i] = step.Cost
			a.Budgets[i] = step.Budget
		}
		return nil
	})
}

func (h *host) save(copies []int) (*reply, error) {
	a := new(reply)
	for _, number := range copies {
		c := h.copies[number]
		if c == nil {
			return nil, fmt.Errorf("copy %d %w", number, errNotRunning)
		}
		a.States = append(a.States, base64.StdEncoding.EncodeToString(codec.Marshal(c.State())))
	}
	return a, nil
}

func (c *hosted) load(state string) error {
	data, err := base64.StdEncoding.DecodeString(state)
	if err == nil {
		err = codec.Unmarshal(data, c.State())
	}
	if err != nil {
		return fmt.Errorf("cannot load its state: %w", err)
	}
	c.running = true
	return nil
}
