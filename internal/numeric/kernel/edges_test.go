//go:build linux || darwin

package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A fence is a page between two that cannot be read or written.
type fence []float32

func newFence(t *testing.T) fence {
	t.Helper()
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:2*page], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&memory[page])), page/4)
}

// hard are the values on which processors are most likely to disagree.
var hard = []float32{
	0, fromBits(math.MinInt32), 1, -1, 8, -8, 88, -87, 1e-23, -1e-23, 1e-39, -1e-39, math.SmallestNonzeroFloat32,
	math.MaxFloat32, -math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
}

// atEdges requires the same bits from every set, for slices of the given lengths
// that hold values from draw. They lie against one end of their fences, and then the other.
func atEdges(t *testing.T, name string, fences []fence, lengths []int, draw func() float32, run func(s [][]float32)) {
	t.Helper()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil || t.Failed() {
			t.Fatalf("in %s on lengths %v (panic: %v)", name, lengths, fault)
		}
	}()
	for _, atEnd := range []bool{false, true} {
		inputs := make([][]float32, len(lengths))
		for i, n := range lengths {
			for range n {
				inputs[i] = append(inputs[i], draw())
			}
		}
		everySet(t, func() []float32 {
			s := make([][]float32, len(lengths))
			for i, n := range lengths {
				s[i] = fences[i][:n]
				if atEnd {
					s[i] = fences[i][len(fences[i])-n:]
				}
				copy(s[i], inputs[i])
			}
			run(s)
			all := slices.Concat(s...)
			for i, x := range all {
				if math.IsNaN(float64(x)) { // x86 makes a negative one, and Arm a positive
					all[i] = float32(math.NaN())
				}
			}
			return all
		})
	}
}

func TestFormulasAgreeOnHardValuesAndStayInTheirSlices(t *testing.T) {
	tests := map[string]func(s [][]float32){
		"Add":          func(s [][]float32) { Add(s[0], s[1], s[2]) },
		"Scale":        func(s [][]float32) { Scale(s[0], s[1], -0.3) },
		"Blend":        func(s [][]float32) { Blend(s[0], s[1], 0.3) },
		"AddProduct":   func(s [][]float32) { AddProduct(s[0], s[1], s[2]) },
		"AddScaled":    func(s [][]float32) { AddScaled(s[0], s[1], 0.3) },
		"Relax":        func(s [][]float32) { Relax(s[0], s[1], 0.3) },
		"Tanh":         func(s [][]float32) { Tanh(s[0], s[1]) },
		"TanhBack":     func(s [][]float32) { TanhBack(s[0], s[1]) },
		"ReLU":         func(s [][]float32) { ReLU(s[0], s[1]) },
		"ReLUBack":     func(s [][]float32) { ReLUBack(s[0], s[1]) },
		"GRUGates":     func(s [][]float32) { GRUGates(s[0], s[1], s[2], s[3], s[4], s[5]) },
		"GRUGatesBack": func(s [][]float32) { GRUGatesBack(s[0], s[1], s[2], s[3], s[4], s[5]) },
		"Exp":          func(s [][]float32) { Exp(s[0], s[1]) },
		"Log":          func(s [][]float32) { Log(s[0], s[1]) },
		"Max":          func(s [][]float32) { Max(s[0], s[1]) },
		"SoftmaxTerm":  func(s [][]float32) { SoftmaxTerm(s[0], s[1], s[2], s[3]) },
		"SoftmaxShare": func(s [][]float32) { SoftmaxShare(s[0], s[1], s[2], s[3], s[4]) },
		"SoftmaxBack":  func(s [][]float32) { SoftmaxBack(s[0], s[1], s[2], s[3], s[4], 0.3) },
		"Clipped":      func(s [][]float32) { Clipped(s[0], s[1], s[2], s[3], 0.8, 1.2) },
		"Adam":         func(s [][]float32) { Adam(s[0], s[1], s[2], s[3], 0.5, 0.9, 0.99, -0.1, 1e-3) },
	}
	if want := reflect.TypeFor[formulas]().NumField(); len(tests) != want {
		t.Fatalf("%d of %d formulas are listed here", len(tests), want)
	}
	fences := []fence{newFence(t), newFence(t), newFence(t), newFence(t), newFence(t), newFence(t)}
	for name, run := range tests {
		rng := rand.New(rand.NewPCG(11, 12))
		for n := range 115 { // past two turns of the widest loop
			atEdges(t, name, fences, slices.Repeat([]int{n}, len(fences)), func() float32 {
				return []float32{hard[rng.IntN(len(hard))], float32(rng.NormFloat64()), fromBits(int32(rng.Uint32()))}[rng.IntN(3)]
			}, run)
		}
	}
}

func TestProductsAgreeOnHardValuesAndStayInTheirSlices(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 14))
	fences := []fence{newFence(t), newFence(t), newFence(t), newFence(t)}
	draws := []func() float32{
		func() float32 { return float32(rng.NormFloat64()) },
		func() float32 { return hard[rng.IntN(len(hard))] },
		func() float32 { return float32(1e-23 * rng.NormFloat64()) },
	}
	// Between them, these numbers of rows need a tile of every height.
	for _, m := range []int{13, 14, 15, 11} {
		for n := 1; n <= 65; n++ {
			for _, draw := range draws {
				k := 1 + rng.IntN(5)
				lengths := []int{m * n, m * k, k * n, n}
				atEdges(t, "Affine", fences, lengths, draw, func(s [][]float32) {
					Affine(Matrix{n, s[0]}, Matrix{k, s[1]}, Matrix{n, s[2]}, s[3])
				})
				atEdges(t, "AffineTanh", fences, lengths, draw, func(s [][]float32) {
					AffineTanh(Matrix{n, s[0]}, Matrix{k, s[1]}, Matrix{n, s[2]}, s[3])
				})
				atEdges(t, "MulTanhBack", fences, []int{m * n, m * k, k * n, m * n}, draw, func(s [][]float32) {
					MulTanhBack(Matrix{n, s[0]}, Matrix{k, s[1]}, Matrix{n, s[2]}, s[3])
				})
				atEdges(t, "AddRows", fences, []int{n, m * n}, draw, func(s [][]float32) { AddRows(s[0], Matrix{n, s[1]}) })
				atEdges(t, "Transpose", fences, []int{m * n, m * n}, draw, func(s [][]float32) { Transpose(Matrix{m, s[0]}, Matrix{n, s[1]}) })
				atEdges(t, "TransposeMulAdd", fences, lengths, draw, func(s [][]float32) {
					TransposeMulAdd(Matrix{n, s[0]}, Matrix{m, s[1]}, Matrix{n, s[2]})
				})
				atEdges(t, "AffineTransposed", fences, []int{m, m * n, n, 1}, draw, func(s [][]float32) {
					AffineTransposed(Matrix{1, s[0]}, Matrix{n, s[1]}, Matrix{n, s[2]}, s[3])
				})
			}
		}
	}
}

// Every product here rounds to -0, and so does their sum but for the zeros that pad its last step.
func TestDotProductsAgreeOnTheSignOfZero(t *testing.T) {
	for n := 1; n <= 24; n++ {
		a := slices.Repeat([]float32{1e-30}, 5*n)
		b := slices.Repeat([]float32{-1e-30}, n)
		everySet(t, func() []float32 {
			dst := make([]float32, 5)
			AffineTransposed(Matrix{1, dst}, Matrix{n, a}, Matrix{n, b}, []float32{fromBits(math.MinInt32)})
			return dst
		})
	}
}
