// Package kernel is the float32 arithmetic under every model: matrix products
// and element-wise formulas, in AVX-512, AVX2, NEON and portable Go.
//
// All four give the same bits. Every sum runs in a fixed order, every operation
// rounds in the same place, and a row of a product does not depend on the rows
// beside it. Only the sign and payload of a NaN are left to the processor.
//
// The package knows nothing of layers and starts no goroutine.
// Mismatched shapes are a programming error, and panic.
package kernel

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg kernel

const badShape = "kernel: mismatched shapes"

// An instructionSet is one version of every kernel.
type instructionSet struct {
	name    string
	lanes   int             // float32s in a vector
	panels  []panels        // by width in vectors, from 1; none in portable Go
	half    *instructionSet // whose vectors are half as wide, for columns that fit in one of those; or nil
	dots    func(dst, a, x *float32, rows, vectors, lanes, dstRow, aRow int, start float32)
	turn    func(dst, a *float32, squares, dstRow, aRow int)
	rowSums []rowSum // widest first, each a power of two wide
	fused
	formulas
}

var setGo = instructionSet{name: "Go", formulas: formulasGo}

// active is the fastest set that this processor runs (choice.go). GODEBUG=cpu.avx512f=off
// and cpu.avx2=off narrow the choice.
var active = available()[0]

// InstructionSet names the version in use: "AVX512", "AVX2", "NEON" or "Go".
func InstructionSet() string { return active.name }

// Dot returns Σ x·y, summed in 128 interleaved lanes and then across them.
func Dot(x, y []float32) float64 {
	check(len(x) == len(y))
	lanes := make([]float32, 128)
	for len(x) > 0 {
		n := min(len(x), len(lanes))
		AddProduct(lanes[:n], x[:n], y[:n])
		x = x[n:]
		y = y[n:]
	}
	var sum float64
	for _, lane := range lanes {
		sum += float64(lane)
	}
	return sum
}
