package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vector is the calc that emits assembly.
type vector struct {
	isa
	slices  map[string]reg.Register
	index   reg.Register
	ahead   int              // vectors past the index
	mask    reg.Register     // nil until the last, partial vector
	hoisted map[op.Mem]value // numbers and scalars that were loaded before the loop
}

func emitFormula(set isa, f formula) {
	build.TEXT(f.private()+set.name, attr.NOSPLIT, "func("+f.parameters()+")")
	build.Pragma("noescape")
	c := &vector{isa: set, slices: map[string]reg.Register{}, index: build.GP64(), hoisted: map[op.Mem]value{}}
	for _, name := range f.slices {
		c.slices[name] = build.Load(build.Param(name).Base(), build.GP64())
	}
	if set.name == avx512.name { // AVX2 has too few registers to spare
		f.body(&hoister{vector: c})
	}
	left := build.Load(build.Param(f.slices[0]).Len(), build.GP64())
	build.XORQ(c.index, c.index)
	for _, count := range []int{set.abreast, 1} {
		var vectors abreast
		for ahead := range count {
			vectors = append(vectors, &vector{set, c.slices, c.index, ahead, nil, c.hoisted})
		}
		again := fmt.Sprint("whole", count)
		test := fmt.Sprint("test", count)
		lanes := op.Imm(uint64(count * set.lanes))
		build.JMP(op.LabelRef(test))
		build.Label(again)
		f.body(vectors)
		build.ADDQ(lanes, c.index)
		build.Label(test)
		build.SUBQ(lanes, left)
		build.JGE(op.LabelRef(again))
		build.ADDQ(lanes, left)
	}
	build.JZ(op.LabelRef("done"))
	c.mask = set.mask(left)
	f.body(c)
	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

func (c *vector) element(slice string) op.Mem {
	return op.Mem{Base: c.slices[slice], Index: c.index, Scale: 4, Disp: c.ahead * c.bytes()}
}

func (c *vector) load(slice string) value { return c.isa.load(c.element(slice), c.mask) }

func (c *vector) store(slice string, v value) {
	c.isa.store(c.element(slice), v.(reg.Register), c.mask)
}

func (c *vector) scalar(name string) value { return c.word(address(name)) }
func (c *vector) number(x float32) value   { return c.word(constant(math.Float32bits(x))) }

func (c *vector) word(at op.Mem) value {
	if v, ok := c.hoisted[at]; ok {
		return v
	}
	return c.broadcast(at)
}

// apply emits an instruction into a new register. Go's assembler takes the
// operands in the reverse of their arithmetic order.
func (c *vector) apply(instruction func(...op.Op), reversed ...value) value {
	var operands []op.Op
	for _, v := range reversed {
		operands = append(operands, v.(op.Op))
	}
	result := c.vector()
	instruction(append(operands, result)...)
	return result
}

func (c *vector) binary(a value, operator string, b value) value {
	return c.apply(map[string]func(...op.Op){
		"+": build.VADDPS, "-": build.VSUBPS, "*": build.VMULPS, "/": build.VDIVPS,
		"min": build.VMINPS, "max": build.VMAXPS,
	}[operator], b, a)
}

func (c *vector) fma(a, b, sum value) value {
	result := c.apply(build.VMOVAPS, sum)
	build.VFMADD231PS(a.(op.Op), b.(op.Op), result.(op.Op))
	return result
}

func (c *vector) ifLess(a, b, then, otherwise value) value {
	const less = op.U8(0x11) // and neither is NaN
	if c.name == avx2.name {
		return c.apply(blendBySign, c.apply(build.VCMPPS, less, b, a), then, otherwise)
	}
	where := build.K()
	build.VCMPPS(less, b.(op.Op), a.(op.Op), where)
	result := c.apply(build.VMOVAPS, otherwise)
	build.VMOVAPS(then.(op.Op), where, result.(op.Op))
	return result
}

func (c *vector) sqrt(a value) value  { return c.apply(build.VSQRTPS, a) }
func (c *vector) float(a value) value { return c.apply(build.VCVTDQ2PS, a) }

func (c *vector) integer(a value, operator string, b value) value {
	return c.apply(map[string]func(...op.Op){"+": build.VPADDD, "-": build.VPSUBD}[operator], b, a)
}

func (c *vector) shift(a value, left int) value {
	if left < 0 {
		return c.apply(build.VPSRAD, op.U8(-left), a)
	}
	return c.apply(build.VPSLLD, op.U8(left), a)
}

func blendBySign(o ...op.Op) { build.VBLENDVPS(o[0], o[1], o[2], o[3]) }

// hoister is a calc that loads a formula's numbers and scalars, and does
// nothing else: the rest of its arithmetic goes to a discarded portable calc.
type hoister struct {
	portable
	vector *vector
}

func (h *hoister) scalar(name string) value { return h.hoist(address(name)) }
func (h *hoister) number(x float32) value   { return h.hoist(constant(math.Float32bits(x))) }

func (h *hoister) hoist(at op.Mem) value {
	h.vector.hoisted[at] = h.vector.word(at)
	return nil
}
