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
	then          activation
}

// An activation is what a panel does to its sums before they leave the registers.
type activation int

const (
	none         activation = iota
	thenTanh                // dst = tanh(start + a·b)
	thenTanhBack            // dst = a·b, times the slope of tanh where it equals start
)

func emitPanel(set isa, vectors int, masked bool) {
	panel{isa: set, vectors: vectors}.emit(panelName(set, vectors, masked), masked)
}

// emitFused emits the widest panel with each activation. Only AVX-512 has the registers for that.
func emitFused() {
	panel{isa: avx512, vectors: len(avx512.tileRows), then: thenTanh}.emit("panelTanhAVX512", false)
	panel{isa: avx512, vectors: len(avx512.tileRows), then: thenTanhBack}.emit("panelTanhBackAVX512", false)
}

func (p panel) emit(name string, masked bool) {
	build.TEXT(name, attr.NOSPLIT, panelSignature)
	build.Pragma("noescape")
	p.dst = param("dst")
	p.start = param("start")
	p.a = param("a")
	if masked {
		p.lastMask = p.mask(param("lanes"))
	}
	left := param("rows")
	for _, rows := range []int{p.tileRows[p.vectors-1], 4, 3, 2, 1} {
		again := fmt.Sprintf("rows%d", rows)
		done := fmt.Sprintf("rows%ddone", rows)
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
		if p.then == thenTanhBack {
			sums[i] = p.zeros()
		} else {
			sums[i] = p.nextStart()
		}
	}

	column := build.GP64()
	b := param("b")
	depth := param("depth")
	build.MOVQ(p.a, column)
	aRow := param("aRow")
	aCol := param("aCol")
	bRow := param("bRow")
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
		for j, sum := range p.activate(row) {
			p.store(op.Mem{Base: p.dst, Disp: j * p.bytes()}, sum, p.maskOf(j))
		}
		build.ADDQ(address("dstRow"), p.dst)
		build.ADDQ(aRow, p.a)
	}
}

func (p panel) activate(row []reg.VecVirtual) []reg.VecVirtual {
	c := &vector{isa: p.isa}
	switch p.then {
	case thenTanh:
		for j := 0; j < len(row); j += 2 {
			both := tanh(abreast{c, c}, []value{row[j], row[j+1]}).([]value)
			row[j] = both[0].(reg.VecVirtual)
			row[j+1] = both[1].(reg.VecVirtual)
		}
	case thenTanhBack:
		for j, y := range p.nextStart() {
			row[j] = tanhBack(c, row[j], y).(reg.VecVirtual)
		}
	}
	return row
}

func (p panel) nextStart() []reg.VecVirtual {
	defer build.ADDQ(address("startRow"), p.start)
	return p.loadRow(p.start)
}

func (p panel) zeros() []reg.VecVirtual {
	row := []reg.VecVirtual{p.broadcast(constant(0))}
	for len(row) < p.vectors {
		row = append(row, p.vector())
		build.VMOVAPS(row[0], row[len(row)-1])
	}
	return row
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
