package kernel

import "math"

// fma returns a·b + c rounded once, as the vector instruction does.
//
// The product is exact in float64. Rounding the sum twice, to float64 and then
// to float32, goes wrong only where the first lands on a tie of the second, so
// there it is nudged towards the true sum.
func fma(a, b, c float32) float32 {
	product := float64(float64(a) * float64(b))
	sum := product + float64(c)
	if math.Float64bits(sum)<<36 == 0 { // may be a tie, normal or subnormal
		return breakTie(product, float64(c), sum)
	}
	return float32(sum)
}

func breakTie(x, y, sum float64) float32 {
	yPart := sum - x
	if lost := (x - (sum - yPart)) + (y - yPart); lost > 0 || lost < 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

func sqrt(x float32) float32   { return float32(math.Sqrt(float64(x))) }
func toBits(x float32) int32   { return int32(math.Float32bits(x)) }
func fromBits(i int32) float32 { return math.Float32frombits(uint32(i)) }

func ifLess(a, b, then, otherwise float32) float32 {
	if a < b {
		return then
	}
	return otherwise
}

func minOrSecond(a, b float32) float32 {
	if a < b {
		return a
	}
	return b
}

func maxOrSecond(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}
