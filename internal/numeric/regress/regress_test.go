package regress

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/internal/numeric/random"
)

// powers are badly conditioned, so that rounding shows.
func powers(x float64, count int) (features []float64) {
	for i := range count {
		features = append(features, math.Pow(x, float64(i)))
	}
	return features
}

func noisyRows(count, features int, rng *random.Source) (rows []Row) {
	for range count {
		x := rng.Float64()
		deviation := rng.Uniform(0.1, 1)
		rows = append(rows, Row{powers(x, features), 1 + 2*x + deviation*rng.Normal(), 1 / (deviation * deviation)})
	}
	return rows
}

func TestLinearAgreesWithQR(t *testing.T) {
	rows := noisyRows(100, 3, new(random.Source))
	a := mat.NewDense(len(rows), 3, nil)
	b := mat.NewVecDense(len(rows), nil)
	for i, r := range rows {
		AddScaled(a.RawRowView(i), math.Sqrt(r.Weight), r.Features)
		b.SetVec(i, math.Sqrt(r.Weight)*r.Value)
	}
	var want mat.VecDense
	fit, err := Linear(rows, 0)
	if err != nil || want.SolveVec(a, b) != nil || !mat.EqualApprox(&want, mat.NewVecDense(3, fit.Coefficients), 1e-7) {
		t.Errorf("got %v, %v, want %v", fit, err, want.RawVector().Data)
	}
}

type byLU struct{ mat.LU }

func (lu *byLU) SolveVecTo(dst *mat.VecDense, b mat.Vector) error {
	return lu.LU.SolveVecTo(dst, false, b)
}

// Another factorisation stands for another processor.
func TestTheBitsDoNotDependOnGonumsRounding(t *testing.T) {
	for seed := range random.Source(50) {
		rows := noisyRows(200, 12, &seed)
		e, err := newEquations(rows, 1e-6)
		if err != nil {
			t.Fatal(err)
		}
		b := rows[0].Features
		lu := new(byLU)
		lu.Factorize(e.matrix)
		var one, other mat.VecDense
		_ = e.solver.SolveVecTo(&one, mat.NewVecDense(len(b), b))
		_ = lu.SolveVecTo(&other, mat.NewVecDense(len(b), b))
		if mat.Equal(&one, &other) {
			t.Fatal("the two round alike, so this tests nothing")
		}
		if got, want := (&equations{e.matrix, lu}).solve(b), e.solve(b); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestErrorsAreAsLargeAsTheFitsScatter(t *testing.T) {
	const repeats = 400
	var rng random.Source
	var actual, claimed float64
	for range repeats {
		rows := noisyRows(100, 2, &rng)
		fit, _ := Linear(rows, 1e-9)
		draws, _ := Errors(rows, 1e-9, fit, 1, random.Source(rng.Uint64()))
		actual = math.Hypot(actual, fit.Coefficients[1]-2)
		claimed = math.Hypot(claimed, draws[0][1])
	}
	if ratio := claimed / actual; !(math.Abs(ratio-1) <= 0.15) {
		t.Errorf("the errors are %v of what they should be", ratio)
	}
}

func TestLogisticLearnsFromSamplesWithoutALoss(t *testing.T) {
	var rng random.Source
	var rows []Row
	for range 300 {
		x := rng.Float64()
		rows = append(rows, Row{[]float64{1, x}, float64(rng.Poisson(1e5*Sigmoid(-3-20*x))) / 1e5, 1e5})
	}
	fit, err := Logistic(rows, 1e-6)
	if err != nil || !(math.Abs(fit.Coefficients[0]+3) <= 0.02) || !(math.Abs(fit.Coefficients[1]+20) <= 0.3) {
		t.Errorf("got %v, %v", fit, err)
	}
}
