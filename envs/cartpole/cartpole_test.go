package cartpole

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/envs/envstest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// The reference solves Lagrange's equations for a cart with a uniform rod.
func TestAStepObeysTheEquationsOfMotion(t *testing.T) {
	const m, l = 0.1, 0.5
	c := cart{X: 1, Speed: -0.5, Angle: 0.15, Spin: 1.2}
	sin, cos := math.Sincos(c.Angle)
	var a mat.VecDense
	if err := a.SolveVec(
		mat.NewDense(2, 2, []float64{1 + m, m * l * cos, m * l * cos, 4. / 3 * m * l * l}),
		mat.NewVecDense(2, []float64{-10 + m*l*c.Spin*c.Spin*sin, m * 9.8 * l * sin}),
	); err != nil {
		t.Fatal(err)
	}
	want := []float64{0.99, -0.5 + 0.02*a.AtVec(0), 0.174, 1.2 + 0.02*a.AtVec(1)}
	c.Step(Left)
	for i, got := range []float64{c.X, c.Speed, c.Angle, c.Spin} {
		if !(math.Abs(got-want[i]) <= 1e-12) {
			t.Errorf("state %d is %v, want %v", i, got, want[i])
		}
	}
}

func TestTheTimeLimitIsNotAFall(t *testing.T) {
	if step := (&cart{Steps: MaxSteps - 1}).Step(Left); !step.Truncated || step.Terminated {
		t.Errorf("at the limit: %+v", step)
	}
	if step := (&cart{Angle: 0.2, Spin: 1}).Step(Left); step.Truncated || !step.Terminated {
		t.Errorf("falling: %+v", step)
	}
}

func TestBaselines(t *testing.T) {
	for seed := range uint64(20) {
		if linear, coin := Play(Linear, seed), Play(Random(random.Source(seed)), seed); linear != MaxSteps || coin > 150 {
			t.Errorf("seed %d: linear %v, random %v", seed, linear, coin)
		}
	}
}

func TestTheSimulatorKeepsTheContract(t *testing.T) {
	if err := envstest.Check(Simulator{}, 1000); err != nil {
		t.Error(err)
	}
}
