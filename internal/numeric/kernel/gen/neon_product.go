package main

import (
	"fmt"
	"strings"
)

// eachTile emits a loop for each height in turn, which runs tile for as long
// as that many rows are left.
func (a *arm) eachTile(heights []int, tile func(rows int)) {
	left := a.param("rows")
	for _, rows := range heights {
		again := fmt.Sprintf("rows%d", rows)
		done := fmt.Sprintf("rows%ddone", rows)
		unused := a.unused
		a.label(again)
		a.emit("CMP $%d, %v", rows, left)
		a.emit("BLT %s", done)
		tile(rows)
		a.emit("SUB $%d, %v", rows, left)
		a.emit("B %s", again)
		a.label(done)
		a.unused = unused
	}
	a.emit("RET")
}

// rowPointers returns a register for each of the next rows of the argument a,
// and moves next on past them.
func (a *arm) rowPointers(next integerRegister, rows int) []integerRegister {
	pointers := make([]integerRegister, rows)
	aRow := a.param("aRow")
	for i := range pointers {
		pointers[i] = a.register()
		a.emit("MOVD %v, %v", next, pointers[i])
		a.emit("ADD %v, %v", aRow, next)
	}
	return pointers
}

// A neonPanel computes what a panel does, in the same order.
type neonPanel struct {
	*arm
	vectors                 int
	masked                  bool
	dst, start, next, lanes integerRegister
}

func (a *arm) panel(vectors int, masked bool) {
	a.function(panelName(neon, vectors, masked), panelSignature)
	p := neonPanel{a, vectors, masked, a.param("dst"), a.param("start"), a.param("a"), a.param("lanes")}
	a.eachTile([]int{neon.tileRows[vectors-1], 4, 2, 1}, p.tile)
}

// tile computes the next rows in registers, and moves on past them. An element
// of a is loaded as a scalar, since the multiplication can broadcast it.
func (p neonPanel) tile(rows int) {
	const firstOfB, firstOfA = 24, 28
	sums := func(row int) vectorRegister { return vectorRegister(row * p.vectors) }
	startRow := p.param("startRow")
	for i := range rows {
		p.loadRow(sums(i), p.start, startRow)
	}

	pointers := p.rowPointers(p.next, rows)
	column := p.register()
	b := p.param("b")
	depth := p.param("depth")
	aCol := p.param("aCol")
	bRow := p.param("bRow")
	p.emit("MOVD ZR, %v", column)
	loop := fmt.Sprintf("depth%d", rows)
	p.label(loop)
	p.loadRow(firstOfB, b, bRow)
	for i, row := range pointers {
		x := vectorRegister(firstOfA + i%4)
		p.emit("FMOVS (%v)(%v), F%d", row, column, x)
		for j := range vectorRegister(p.vectors) {
			p.addScaled(sums(i)+j, firstOfB+j, x)
		}
	}
	p.emit("ADD %v, %v", aCol, column)
	p.emit("SUBS $1, %v", depth)
	p.emit("BNE %s", loop)

	dstRow := p.param("dstRow")
	for i := range rows {
		p.storeRow(sums(i), p.dst, dstRow)
	}
}

// whole is how many of a row's vectors are whole.
func (p neonPanel) whole() int {
	if p.masked {
		return p.vectors - 1
	}
	return p.vectors
}

// loadRow reads a row into the registers from first on, and adds stride to from.
func (p neonPanel) loadRow(first vectorRegister, from, stride integerRegister) {
	if p.masked {
		p.loadPart(first+vectorRegister(p.whole()), from, p.whole()*neon.bytes(), p.lanes)
	}
	if p.whole() == 0 {
		p.emit("ADD %v, %v", stride, from)
		return
	}
	p.emit("VLD1.P (%v)(%v), %s", from, stride, list(first, p.whole()))
}

func (p neonPanel) storeRow(first vectorRegister, to, stride integerRegister) {
	if p.masked {
		p.storePart(first+vectorRegister(p.whole()), to, p.whole()*neon.bytes(), p.lanes)
	}
	if p.whole() == 0 {
		p.emit("ADD %v, %v", stride, to)
		return
	}
	p.emit("VST1.P %s, (%v)(%v)", list(first, p.whole()), to, stride)
}

// list names consecutive registers, for one instruction to load or store.
func list(first vectorRegister, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%v.S4", first+vectorRegister(i))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// dots emits the counterpart of emitDots, with a row's 8 lanes in two vectors.
func (a *arm) dots() {
	const start vectorRegister = 31
	a.function(neon.dots, dotsSignature)
	dst := a.param("dst")
	dstRow := a.param("dstRow")
	next := a.param("a")
	lanes := a.param("lanes")
	a.broadcast(start, "start")
	a.eachTile([]int{4, 1}, func(rows int) {
		label := func(name string) string { return fmt.Sprint(name, rows) }
		// The sums of row i are in V(2i) and V(2i+1). Its values are 16 registers
		// further on, and those of x follow the last row's.
		values := func(i int) vectorRegister { return vectorRegister(16 + 2*i) }
		pointers := append(a.rowPointers(next, rows), a.param("x"))
		vectors := a.param("vectors")
		step := func() {
			for i := range vectorRegister(2 * rows) {
				a.emit("VFMLA %v.S4, %v.S4, %v.S4", values(0)+i, values(rows)+i%2, i)
			}
		}
		for v := range vectorRegister(2 * rows) {
			a.clear(v)
		}
		a.emit("CBZ %v, %s", vectors, label("rest"))
		a.label(label("whole"))
		for i, from := range pointers {
			a.emit("VLD1.P 32(%v), %s", from, list(values(i), 2))
		}
		step()
		a.emit("SUBS $1, %v", vectors)
		a.emit("BNE %s", label("whole"))

		// The last step is padded with zeros, and is taken even if that is all it has.
		loadParts := func(half int) {
			a.emit("TST $3, %v", lanes)
			a.emit("BEQ %s", label("last"))
			for i, from := range pointers {
				a.loadPart(values(i)+vectorRegister(half), from, half*neon.bytes(), lanes)
			}
		}
		a.label(label("rest"))
		for v := values(0); v < values(len(pointers)); v++ {
			a.clear(v)
		}
		a.emit("TBNZ $2, %v, %s", lanes, label("long"))
		loadParts(0)
		a.emit("B %s", label("last"))
		a.label(label("long"))
		for i, from := range pointers {
			a.emit("FMOVQ (%v), F%d", from, values(i))
		}
		loadParts(1)
		a.label(label("last"))
		step()

		// Three rounds of adding neighbours leave the total of row i in lane i of V0.
		for round := range 3 {
			for v := range vectorRegister(max(rows>>round, 1)) {
				a.encode("faddp", v, 2*v, 2*v+1)
			}
		}
		a.encode("fadd", 0, 0, start)
		for i := range rows {
			a.emit("VST1.P V0.S[%d], (%v)(%v)", i, dst, dstRow)
		}
	})
}
