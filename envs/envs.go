// Package envs is the contract between Troupe and a simulator. Each folder
// below it holds one simulator and its baselines. None knows of NATS, rounds or
// how a policy is trained.
//
// An actor drives an Env like this:
//
//	env.Reset(seed)
//	for {
//		env.Observe(observation, allowed)
//		if step := env.Step(policy(observation, allowed)); step.Terminated || step.Truncated {
//			env.Reset(nextSeed)
//		}
//	}
//
// Between any two steps it may save State, and another process may carry on
// from it. So an Env draws all its randomness from what State holds. Package
// envstest checks that a simulator keeps the contract.
package envs

import (
	"errors"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/numeric/random"
)

// An Action is one of so many choices, from 0, or a list: of so many values from
// −1 to 1, or of a value for each of the Shape's Parts.
type Action interface{ int | []float32 }

// SimulatorOf is a problem, of which any number of copies can be played.
type SimulatorOf[A Action] interface {
	Shape() Shape
	New() EnvOf[A]
}

type (
	// A Simulator has discrete actions.
	Simulator = SimulatorOf[int]
	// An Env is one copy of a Simulator.
	Env = EnvOf[int]
	// A ContinuousEnv is one copy of a simulator whose Shape is Continuous or has Parts.
	ContinuousEnv = EnvOf[[]float32]
)

// Random is a generator that a State can hold, and that draws the same on every
// machine. Random(seed) is ready for use. Its methods are Uint64(), IntN(n),
// Float64(), Uniform(low, high), Exponential(), Normal() and Poisson(mean).
type Random = random.Source

// Shape gives the sizes of what an Env and a policy exchange.
type Shape struct {
	Observations int  `json:"observations"`
	Actions      int  `json:"actions,omitempty"`    // the choices or, if Continuous, the values in an action
	Masked       bool `json:"masked,omitempty"`     // whether Observe forbids actions
	Continuous   bool `json:"continuous,omitempty"` // whether an action is a []float32

	// Parts, if given in place of Actions, make an action a []float32 with a value
	// for each part, in that part's own units. If the shape is Masked, the mask has a
	// truth value for each value of the first choice or MaskedWhole, then for each of
	// the second, and so on.
	Parts Parts `json:"parts,omitzero"`

	// Hints is how many of the last observations only the critic sees. They may
	// tell of what no action can change, such as the traffic to come, so that an
	// action is not judged by its luck. A trained policy needs none of them.
	Hints int `json:"hints,omitempty"`

	// Described means that what the policy sees is one row for each action, all of
	// one width and already scaled to about ±1. The policy then scores each row with
	// the same weights, and the critic sees only the Hints. A row begins with the
	// logit that the action has before any training, to which the score is added.
	Described bool `json:"described,omitempty"`
}

// Seen is how many observations the policy sees.
func (s Shape) Seen() int { return s.Observations - s.Hints }

// mostValues bounds the length of an observation, of an action and of a mask.
const mostValues = 1 << 16

// Check returns an error unless a policy can have the shape.
func (s Shape) Check() error {
	actions := validate.Between("the number of actions", s.Actions, 1, mostValues)
	if s.Parts.Len() > 0 {
		actions = s.checkParts()
	}
	err := validate.First(
		validate.Between("the number of observations", s.Observations, 1, mostValues),
		actions,
		validate.Between("the number of hints", s.Hints, 0, s.Observations-1),
	)
	switch {
	case err != nil:
		return err
	case s.Continuous && (s.Masked || s.Described):
		return errors.New("continuous actions can be neither masked nor described")
	case s.Described && (s.Seen()%s.Actions != 0 || s.Hints == 0):
		return errors.New("described actions need a row of one width each, and then at least one hint")
	}
	return nil
}

// EnvOf is one copy of a simulator.
type EnvOf[A Action] interface {
	// Reset starts an episode that depends only on seed.
	Reset(seed uint64)
	// Observe fills in what the policy sees and, if the Shape is Masked, which
	// actions it may take: at least one, for each part. It changes nothing.
	Observe(observation []float32, allowed []bool)
	// Step takes an allowed action. It must neither change nor keep a slice.
	Step(action A) Step
	// State returns a pointer to a struct whose exported fields hold everything
	// that Reset and Step change.
	State() any
}

// A Step is what came of an action.
type Step struct {
	Reward float64

	// Training keeps the sum of Cost within the sum of Budget. An Env without a
	// constraint leaves both 0.
	Cost, Budget float64

	Instant    bool // no time passed, so what follows is not discounted
	Terminated bool // the episode is over, and nothing more could be earned
	Truncated  bool // the episode was cut short, and its future still has value
}
