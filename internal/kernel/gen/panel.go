package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const panelSignature = "func(dst, start, a, b *float32, rows, depth, lanes, dstRow, startRow, aRow, aCol, bRow int)"

func panelName(set isa, vectors int, masked bool) string {
	if masked {
		return fmt.Sprintf("panel%sx%dMasked", set.name, vectors)
	}
	return fmt.Sprintf("panel%sx%d", set.name, vectors)
}

// A panel is the state of a function that computes dst = start + a·b for a few
// vectors' worth of columns. Strides are in bytes. Each element of a is
// broadcast and multiplied into a row of b, so every sum runs in index order
// whatever the vector width.
type panel struct {
	isa
	vectors       int
	dst, start, a reg.Register
	lastMask      reg.Register // of each row's last vector; nil if that is whole
}

func emitPanel(set isa, vectors int, masked bool) {
	build.TEXT(panelName(set, vectors, masked), attr.NOSPLIT, panelSignature)
	build.Pragma("noescape")
	p := panel{isa: set, vectors: vectors, dst: param("dst"), start: param("start"), a: param("a")}
	if masked {
		p.lastMask = set.mask(param("lanes"))
	}
	left := param("rows")
	for _, rows := range []int{set.tileRows[vectors-1], 4, 2, 1} {
		again, done := fmt.Sprintf("rows%d", rows), fmt.Sprintf("rows%ddone", rows)
		build.Label(again)
		build.CMPQ(left, op.Imm(uint64(rows)))
		build.JL(op.LabelRef(done))
		p.tile(rows)
		build.SUBQ(op.Imm(uint64(rows)), left)
		build.JMP(op.LabelRef(again))
		build.Label(done)
	}
	build.VZEROUPPER()
	build.RET()
}

// tile computes the next rows in registers, and moves on past them.
func (p panel) tile(rows int) {
	sums := make([][]reg.VecVirtual, rows)
	for i := range sums {
		sums[i] = p.loadRow(p.start)
		build.ADDQ(address("startRow"), p.start)
	}

	column, b, depth := build.GP64(), param("b"), param("depth")
	build.MOVQ(p.a, column)
	aRow, aCol, bRow := param("aRow"), param("aCol"), param("bRow")
	element := rowAddresses(column, aRow, rows)
	loop := fmt.Sprintf("depth%d", rows)
	build.Label(loop)
	bs := p.loadRow(b)
	for i := range rows {
		x := p.broadcast(element[i])
		for j := range bs {
			build.VFMADD231PS(bs[j], x, sums[i][j])
		}
	}
	build.ADDQ(aCol, column)
	build.ADDQ(bRow, b)
	build.DECQ(depth)
	build.JNZ(op.LabelRef(loop))

	for _, row := range sums {
		for j, sum := range row {
			p.store(op.Mem{Base: p.dst, Disp: j * p.bytes()}, sum, p.maskOf(j))
		}
		build.ADDQ(address("dstRow"), p.dst)
		build.ADDQ(aRow, p.a)
	}
}

func (p panel) loadRow(from reg.Register) []reg.VecVirtual {
	row := make([]reg.VecVirtual, p.vectors)
	for j := range row {
		row[j] = p.load(op.Mem{Base: from, Disp: j * p.bytes()}, p.maskOf(j))
	}
	return row
}

func (p panel) maskOf(vector int) reg.Register {
	if vector < p.vectors-1 {
		return nil
	}
	return p.lastMask
}

// rowAddresses returns base + i·stride for each row i. Only odd multiples of
// the stride need a register, since the addressing mode can double them.
func rowAddresses(base, stride reg.Register, rows int) []op.Mem {
	at := []op.Mem{{Base: base}, {Base: base, Index: stride, Scale: 1}}
	for i := 2; i < rows; i++ {
		next := at[i/2]
		next.Scale *= 2
		if i%2 == 1 {
			next = op.Mem{Base: base, Index: build.GP64(), Scale: 1}
			build.LEAQ(op.Mem{Base: at[i-2].Index, Index: stride, Scale: 2}, next.Index)
		}
		at = append(at, next)
	}
	return at
}

func address(name string) op.Mem { return must(build.Param(name).Resolve()).Addr }
