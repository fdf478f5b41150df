package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const dotsSignature = "func(dst, a, x *float32, rows, vectors, lanes, dstRow, aRow int, start float32)"

// emitDots emits a function that sets each dst to start plus the dot product of
// a row of a with x. It sums in 8 interleaved lanes and then pairwise across
// them, so AVX-512 uses it too. Rows have vectors whole vectors and then lanes
// values, and strides are in bytes.
func emitDots() {
	build.TEXT(avx2.dots, attr.NOSPLIT, dotsSignature)
	build.Pragma("noescape")
	dst := param("dst")
	a := param("a")
	left := param("rows")
	mask := avx2.mask(param("lanes"))
	for _, rows := range []int{4, 1} {
		label := func(name string) string { return fmt.Sprint(name, rows) }
		build.Label(label("rows"))
		build.CMPQ(left, op.Imm(uint64(rows)))
		build.JL(op.LabelRef(label("done")))

		column := build.GP64()
		x := param("x")
		aRow := param("aRow")
		vectors := param("vectors")
		build.MOVQ(a, column)
		element := rowAddresses(column, aRow, rows)
		sums := make([]reg.VecVirtual, 4)
		for i := range sums {
			sums[i] = build.YMM()
			build.VXORPS(mask, mask, sums[i])
		}
		step := func(mask reg.Register) {
			v := avx2.load(op.Mem{Base: x}, mask)
			for i := range rows {
				build.VFMADD231PS(avx2.load(element[i], mask), v, sums[i])
			}
		}
		build.JMP(op.LabelRef(label("test")))
		build.Label(label("whole"))
		step(nil)
		build.ADDQ(op.Imm(32), column)
		build.ADDQ(op.Imm(32), x)
		build.Label(label("test"))
		build.DECQ(vectors)
		build.JGE(op.LabelRef(label("whole")))
		step(mask)

		build.VHADDPS(sums[1], sums[0], sums[0])
		build.VHADDPS(sums[3], sums[2], sums[2])
		build.VHADDPS(sums[2], sums[0], sums[0])
		totals := build.XMM()
		build.VEXTRACTF128(op.U8(1), sums[0], totals)
		build.VADDPS(totals, sums[0].AsX(), totals)
		build.VADDPS(avx2.broadcast(address("start")).AsX(), totals, totals)
		for i := range rows {
			build.VEXTRACTPS(op.U8(i), totals, op.Mem{Base: dst})
			build.ADDQ(address("dstRow"), dst)
			build.ADDQ(aRow, a)
		}
		build.SUBQ(op.Imm(uint64(rows)), left)
		build.JMP(op.LabelRef(label("rows")))
		build.Label(label("done"))
	}
	build.VZEROUPPER()
	build.RET()
}
