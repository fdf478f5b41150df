package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitTurn emits a function that transposes so many 8 × 8 squares, which lie side
// by side in a and one under another in dst. Strides are in bytes. AVX-512 uses it too.
func emitTurn() {
	build.TEXT(avx2.turn, attr.NOSPLIT, "func(dst, a *float32, squares, dstRow, aRow int)")
	build.Pragma("noescape")
	dst := param("dst")
	a := param("a")
	left := param("squares")
	dstRow := param("dstRow")
	rows := rowAddresses(a, param("aRow"), 8)

	build.Label("columns")
	for range 2 { // four columns each
		// Vector i holds the columns of rows i and i + 4, so its halves need never meet.
		var v [4]reg.VecVirtual
		for i := range v {
			v[i] = build.YMM()
			build.VMOVUPS(rows[i], v[i].AsX())
			build.VINSERTF128(op.U8(1), rows[i+4], v[i], v[i])
		}
		for range 2 { // two perfect shuffles transpose 4 × 4
			next := [4]reg.VecVirtual{build.YMM(), build.YMM(), build.YMM(), build.YMM()}
			for i := range 2 {
				build.VUNPCKLPS(v[i+2], v[i], next[2*i])
				build.VUNPCKHPS(v[i+2], v[i], next[2*i+1])
			}
			v = next
		}
		for _, column := range v {
			build.VMOVUPS(column, op.Mem{Base: dst})
			build.ADDQ(dstRow, dst)
		}
		build.ADDQ(op.Imm(16), a)
	}
	build.DECQ(left)
	build.JNZ(op.LabelRef("columns"))
	build.VZEROUPPER()
	build.RET()
}
