package kernel

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// everySet runs compute under each instruction set, requires the same bits
// from all of them, and returns those.
func everySet(t *testing.T, compute func() []float32) []float32 {
	t.Helper()
	defer func(was instructionSet) { active = was }(active)
	active = setGo
	want := compute()
	for _, active = range available() {
		for i, got := range compute() {
			if math.Float32bits(got) != math.Float32bits(want[i]) {
				t.Fatalf("%s: element %d is %v, but portable Go gives %v", active.name, i, got, want[i])
			}
		}
	}
	return want
}

func randomMatrix(rng *rand.Rand, rows, cols int) Matrix {
	m := Matrix{cols, make([]float32, rows*cols)}
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func dense(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows(), m.Cols, nil)
	for i, x := range m.Data {
		d.Set(i/m.Cols, i%m.Cols, float64(x))
	}
	return d
}

func TestProductsMatchGonumAtAwkwardSizes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	sizes := []int{1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 33, 48, 50, 63, 64, 65, 100, 131}
	pick := func() int { return sizes[rng.IntN(len(sizes))] }
	trials := 150
	if testing.Short() { // as under an emulator
		trials = 25
	}
	for range trials {
		m := pick()
		k := pick()
		n := pick()
		a := randomMatrix(rng, m, k)
		b := randomMatrix(rng, k, n)
		c := randomMatrix(rng, m, n)
		bias := randomMatrix(rng, 1, n)
		aT := randomMatrix(rng, k, m)
		Transpose(aT, a)
		bT := randomMatrix(rng, n, k)
		Transpose(bT, b)
		var ab mat.Dense
		ab.Mul(dense(a), dense(b))

		for _, test := range []struct {
			name  string
			run   func(dst Matrix)
			start func(i int) float32
		}{
			{"Mul", func(dst Matrix) { Mul(dst, a, b) }, func(int) float32 { return 0 }},
			{"MulAdd", func(dst Matrix) { MulAdd(dst, a, b) }, func(i int) float32 { return c.Data[i] }},
			{"Affine", func(dst Matrix) { Affine(dst, a, b, bias.Data) }, func(i int) float32 { return bias.Data[i%n] }},
			{"AffineTransposed", func(dst Matrix) { AffineTransposed(dst, a, bT, bias.Data) }, func(i int) float32 { return bias.Data[i%n] }},
			{"TransposeMulAdd", func(dst Matrix) { TransposeMulAdd(dst, aT, b) }, func(i int) float32 { return c.Data[i] }},
		} {
			const guard = 42 // lies just past dst, where a careless store would land
			got := everySet(t, func() []float32 {
				memory := append(slices.Clone(c.Data), guard)
				test.run(Matrix{n, memory[:m*n]})
				return memory
			})
			if got[m*n] != guard {
				t.Fatalf("%s %d×%d×%d wrote past its end", test.name, m, k, n)
			}
			for i := range m * n {
				if want := float64(test.start(i)) + ab.At(i/n, i%n); !(math.Abs(float64(got[i])-want) <= 1e-6*float64(k+1)) {
					t.Fatalf("%s %d×%d×%d: element %d is %v, want %v", test.name, m, k, n, i, got[i], want)
				}
			}
		}

		sums := everySet(t, func() []float32 {
			dst := slices.Clone(bias.Data)
			AddRows(dst, b)
			return dst
		})
		for j, got := range sums {
			if want := float64(bias.Data[j]) + mat.Sum(dense(b).ColView(j)); !(math.Abs(float64(got)-want) <= 1e-4) {
				t.Fatalf("AddRows %d×%d: column %d is %v, want %v", k, n, j, got, want)
			}
		}
		if got, want := Dot(a.Data, a.Data), math.Pow(mat.Norm(dense(a), 2), 2); !(math.Abs(got-want) <= 1e-5*want) {
			t.Fatalf("Dot of %d is %v, want %v", m*k, got, want)
		}
	}
}

func TestTransposeMovesEveryElement(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 16))
	for _, rows := range []int{1, 3, 8, 17, 24} {
		for _, cols := range []int{1, 7, 8, 16, 29} {
			a := randomMatrix(rng, rows, cols)
			got := everySet(t, func() []float32 {
				dst := Matrix{rows, make([]float32, rows*cols)}
				Transpose(dst, a)
				return dst.Data
			})
			if !mat.Equal(dense(Matrix{rows, got}), dense(a).T()) {
				t.Fatalf("%d×%d: got %v from %v", rows, cols, got, a.Data)
			}
		}
	}
}

// Portable Go runs each of these in two parts, and at these widths AVX-512 runs it in one.
func TestFusedKernelsAgreeAcrossPanels(t *testing.T) {
	rng := rand.New(rand.NewPCG(17, 18))
	for _, cols := range []int{128, 192} {
		a := randomMatrix(rng, 10, 7)
		b := randomMatrix(rng, 7, cols)
		y := randomMatrix(rng, 10, cols)
		everySet(t, func() []float32 {
			dst := Matrix{cols, make([]float32, 21*cols)}
			AffineTanh(dst.Slice(0, 10), a, b, y.Row(0))
			MulTanhBack(dst.Slice(10, 20), a, b, y.Data)
			AddRows(dst.Row(20), y)
			return dst.Data
		})
	}
}

func TestFunctionsMatchMath(t *testing.T) {
	for _, test := range []struct {
		name      string
		kernel    func(dst, x []float32)
		reference func(float64) float64
		input     func(u float64) float64 // from [-1, 1]
	}{
		{"Tanh", Tanh, math.Tanh, func(u float64) float64 { return 12 * u * u * u }},
		{"Exp", Exp, math.Exp, func(u float64) float64 { return 87 * u }},
		{"Log", Log, math.Log, func(u float64) float64 { return math.Exp(80 * u * u * u) }},
	} {
		x := make([]float32, 100_003)
		for i := range x {
			x[i] = float32(test.input(2*float64(i)/float64(len(x)-1) - 1))
		}
		y := everySet(t, func() []float32 {
			y := make([]float32, len(x))
			test.kernel(y, x)
			return y
		})
		for i := range x {
			if want := test.reference(float64(x[i])); !(math.Abs(float64(y[i])-want) <= 4e-7*math.Abs(want)) {
				t.Fatalf("%s(%v) = %v, want %v", test.name, x[i], y[i], want)
			}
		}
	}
}

func TestNaNIsNotHidden(t *testing.T) {
	for _, kernel := range []func(dst, x []float32){Tanh, Exp} {
		y := []float32{float32(math.NaN())}
		kernel(y, y)
		if !math.IsNaN(float64(y[0])) {
			t.Errorf("NaN became %v", y[0])
		}
	}
}

func TestEveryLengthLeavesItsNeighboursAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := range 40 {
		x := randomMatrix(rng, 1, n).Data
		y := randomMatrix(rng, 1, n).Data
		got := everySet(t, func() []float32 {
			dst := slices.Repeat([]float32{42}, n+16)
			Add(dst[:n], x, y)
			Scale(dst[:n], dst[:n], 3)
			TanhBack(dst[:n], y)
			Blend(dst[:n], make([]float32, n), 0.5)
			return dst
		})
		for i, g := range got {
			want := float32(42)
			if i < n {
				want = 3 * (x[i] + y[i]) * (1 - float32(y[i]*y[i])) / 2
			}
			if g != want {
				t.Fatalf("length %d: element %d is %v, want %v", n, i, g, want)
			}
		}
	}
}

func TestAdamMatchesItsEquations(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	const n = 37
	state := randomMatrix(rng, 3, n)
	g := randomMatrix(rng, 1, n).Data
	Exp(state.Row(2), state.Row(2))
	got := everySet(t, func() []float32 {
		s := Matrix{n, slices.Clone(state.Data)}
		Adam(s.Row(0), s.Row(1), s.Row(2), g, 0.5, 0.9, 0.99, -0.1, 1e-3)
		return s.Data
	})
	for i := range n {
		g := 0.5 * float64(g[i])
		m := 0.9*float64(state.Row(1)[i]) + 0.1*g
		v := 0.99*float64(state.Row(2)[i]) + 0.01*g*g
		for row, want := range []float64{float64(state.Row(0)[i]) - 0.1*m/(math.Sqrt(v)+1e-3), m, v} {
			if !(math.Abs(float64(got[row*n+i])-want) <= 1e-6) {
				t.Fatalf("row %d, element %d is %v, want %v", row, i, got[row*n+i], want)
			}
		}
	}
}

// Package nn checks the values, against finite differences and PyTorch.
func TestGRUGatesAgreeOnEverySet(t *testing.T) {
	state := randomMatrix(rand.New(rand.NewPCG(9, 10)), 6, 45)
	everySet(t, func() []float32 {
		s := Matrix{45, slices.Clone(state.Data)}
		GRUGates(s.Row(0), s.Row(1), s.Row(2), s.Row(3), s.Row(4), s.Row(5))
		GRUGatesBack(s.Row(0), s.Row(1), s.Row(2), s.Row(3), s.Row(4), s.Row(5))
		return s.Data
	})
}

func TestFMARoundsOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	var twiceWrong int
	for range 20_000 {
		// The product of two odd 13-bit numbers is often a tie in float32, which a tiny c decides.
		scale := -rng.IntN(165)
		a := float32(math.Ldexp(float64(1<<12|rng.IntN(1<<11)|1), scale/2))
		b := float32(math.Ldexp(float64(1<<12|rng.IntN(1<<11)|1), scale/2))
		c := float32(math.Ldexp(rng.NormFloat64(), scale-rng.IntN(60)))
		sum := exact(a)
		want, _ := sum.Add(sum.Mul(sum, exact(b)), exact(c)).Float32()
		if got := fma(a, b, c); got != want {
			t.Fatalf("fma(%v, %v, %v) = %v, want %v", a, b, c, got, want)
		}
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			twiceWrong++
		}
	}
	if twiceWrong == 0 {
		t.Error("no input told one rounding from two")
	}
}

// The register allocator would take Y16 and up if it ran short, and those
// fault on a processor without AVX-512, where these tests may never run.
func TestAVX2UsesOnlyAVX2Registers(t *testing.T) {
	assembly, err := os.ReadFile("kernel_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`TEXT ·\w*AVX2`).Match(assembly) {
		t.Fatal("no function is named for AVX2")
	}
	wide := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`)
	for function := range strings.SplitSeq(string(assembly), "TEXT ·") {
		if name, body, _ := strings.Cut(function, "("); strings.Contains(name, "AVX2") && wide.MatchString(body) {
			t.Errorf("%s uses %s", name, wide.FindString(body))
		}
	}
}

func BenchmarkMul(b *testing.B) {
	defer func(was instructionSet) { active = was }(active)
	rng := rand.New(rand.NewPCG(1, 1))
	for _, active = range available() {
		for _, size := range [][3]int{{256, 64, 64}, {4, 64, 64}, {256, 64, 2}, {64, 32, 32}, {256, 100, 100}, {256, 256, 256}} {
			m := size[0]
			k := size[1]
			n := size[2]
			dst := randomMatrix(rng, m, n)
			x := randomMatrix(rng, m, k)
			y := randomMatrix(rng, k, n)
			b.Run(fmt.Sprintf("%s/%dx%dx%d", active.name, m, k, n), func(b *testing.B) {
				for b.Loop() {
					Mul(dst, x, y)
				}
				b.ReportMetric(float64(2*m*k*n*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

func BenchmarkTanh(b *testing.B) {
	x := randomMatrix(rand.New(rand.NewPCG(1, 1)), 64, 64).Data
	y := make([]float32, 64*64)
	for b.Loop() {
		Tanh(y, x)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(x)), "ns/element")
}
