package detmath

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestFunctionsMatchMath(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		near := func(name string, got, want, tolerance float64) {
			if !(math.Abs(got-want) <= tolerance) {
				t.Fatalf("%s = %v, want %v", name, got, want)
			}
		}
		x := rapid.Float64Range(-700, 700).Draw(t, "x")
		y := math.Exp(x)
		near("Exp", Exp(x), y, 1e-15*y)
		near("Log", Log(y), math.Log(y), 1e-15*math.Abs(math.Log(y)))
		near("Pow", Pow(y, 0.3), math.Pow(y, 0.3), 1e-12*math.Pow(y, 0.3))
		sin, cos := Sincos(x)
		near("sin", sin, math.Sin(x), 5e-16*(1+math.Abs(x)))
		near("cos", cos, math.Cos(x), 5e-16*(1+math.Abs(x)))
	})
}

func TestLimits(t *testing.T) {
	inf := math.Inf(1)
	if Exp(-inf) != 0 || Exp(inf) != inf || Log(0) != -inf || Log(inf) != inf || !math.IsNaN(Log(-1)) || !math.IsNaN(Exp(math.NaN())) {
		t.Error(Exp(-inf), Exp(inf), Log(0), Log(inf), Log(-1), Exp(math.NaN()))
	}
}
