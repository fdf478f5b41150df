package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

var rowSumWidths = []int{4, 2} // in vectors

func rowSumName(set isa, vectors int) string { return fmt.Sprintf("rowSum%sx%d", set.name, vectors) }

// emitRowSum emits a function that adds a few whole vectors of each row of a to dst,
// in order. A panel can do that too, but waits twice as long for each fused multiply-add.
func emitRowSum(set isa, vectors int) {
	build.TEXT(rowSumName(set, vectors), attr.NOSPLIT, "func(dst, a *float32, rows, aRow int)")
	build.Pragma("noescape")
	dst := param("dst")
	a := param("a")
	left := param("rows")
	aRow := param("aRow")
	sums := panel{isa: set, vectors: vectors}.loadRow(dst)
	build.Label("rows")
	for j, sum := range sums {
		build.VADDPS(op.Mem{Base: a, Disp: j * set.bytes()}, sum, sum)
	}
	build.ADDQ(aRow, a)
	build.DECQ(left)
	build.JNZ(op.LabelRef("rows"))
	for j, sum := range sums {
		set.store(op.Mem{Base: dst, Disp: j * set.bytes()}, sum, nil)
	}
	build.VZEROUPPER()
	build.RET()
}
