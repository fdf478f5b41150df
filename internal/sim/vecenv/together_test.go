package vecenv_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

var errBroken = errors.New("broken")

// A counted set fails at some call of Step, unless that is 0.
type counted struct {
	vecenv.Set
	calls, failsAt int
}

func (c *counted) Step(copies []int, actions []float32) ([]envs.Step, error) {
	c.calls++
	if c.calls == c.failsAt {
		return nil, errBroken
	}
	return c.Set.Step(copies, actions)
}

// push plays one copy for so many steps, and returns what it showed.
func push(set vecenv.Set, number, steps int) (shown [][]float32, _ error) {
	copies := []int{number}
	ended := true
	for step := range steps {
		if ended {
			if err := set.Reset(copies, []uint64{uint64(100*step + number)}); err != nil {
				return nil, err
			}
		}
		taken, err := set.Step(copies, []float32{float32(number % 2)})
		if err != nil {
			return nil, err
		}
		ended = taken[0].Terminated
		shown = append(shown, make([]float32, 4))
		set.Observe(number, shown[step], nil)
	}
	return shown, nil
}

func TestPlayersTogetherSeeWhatEachWouldAlone(t *testing.T) {
	for failsAt, want := range map[int]error{0: nil, 30: errBroken} {
		set := &counted{Set: vecenv.Of(cartpole.Simulator{}), failsAt: failsAt}
		shares := []*vecenv.Share{{Set: set}, {Set: set}, {Set: set}}
		shown := make([][][]float32, len(shares))
		err := vecenv.Together(shares, func(i int) (err error) {
			shown[i], err = push(shares[i], i, 40+10*i)
			return err
		})
		if !errors.Is(err, want) || err == nil && set.calls != 60 {
			t.Fatalf("%v, after %d calls", err, set.calls)
		}
		for i, share := range shares {
			alone, aloneErr := push(share, i, 40+10*i)
			if aloneErr != nil || err == nil && !reflect.DeepEqual(alone, shown[i]) {
				t.Errorf("player %d differs alone: %v", i, aloneErr)
			}
		}
	}
}
