package main

import (
	"math"
	"slices"
)

// A term is a value of a formula in a NEON register.
type term struct {
	register vectorRegister
	operands []*term
	lastUse  *term   // the last term that reads it
	constant bool    // it is set once, before the loop
	number   float32 // its value, if that is known
	inPlace  bool    // its instruction overwrites the first operand
	emit     func(result vectorRegister, operands []vectorRegister)
}

// neonFormula is the calc that emits NEON. It first lists the terms, since a
// register can be reused only when its last reader is known.
type neonFormula struct {
	*arm
	slices          map[string]integerRegister
	left            integerRegister
	partial         bool // the last, partial vector is being emitted
	constants, body []*term
	known           map[any]*term // constants, by their bits or their name
}

func (a *arm) formula(f formula) {
	a.function(f.private()+neon.name, "func("+f.parameters()+")")
	c := &neonFormula{arm: a, slices: map[string]integerRegister{}, known: map[any]*term{}}
	for _, name := range f.slices {
		c.slices[name] = a.take(a.argument(name).Base())
	}
	c.left = a.take(a.argument(f.slices[0]).Len())
	f.body(c)
	c.allocate()

	emitTerms(c.constants)
	a.emit("B test")
	a.label("whole")
	emitTerms(c.body)
	for _, name := range f.slices {
		a.emit("ADD $%d, %v", neon.bytes(), c.slices[name])
	}
	a.label("test")
	a.emit("SUBS $%d, %v", neon.lanes, c.left)
	a.emit("BGE whole")

	a.emit("ADDS $%d, %v", neon.lanes, c.left)
	a.emit("BEQ done")
	c.partial = true
	emitTerms(c.body)
	a.label("done")
	a.emit("RET")
}

// allocate gives each term a register that none of its operands has, except
// that a term made in place takes over a first operand that is not needed again.
func (c *neonFormula) allocate() {
	var holders [32]*term
	for _, t := range slices.Concat(c.constants, c.body) {
		spent := func(operand *term) bool { return operand != nil && !operand.constant && operand.lastUse == t }
		free := slices.Index(holders[:], nil)
		if t.inPlace && spent(t.operands[0]) {
			free = int(t.operands[0].register)
		}
		if free < 0 {
			panic("out of vector registers")
		}
		t.register = vectorRegister(free)
		holders[free] = t
		for i, holder := range holders {
			if spent(holder) {
				holders[i] = nil
			}
		}
	}
}

func emitTerms(terms []*term) {
	for _, t := range terms {
		var operands []vectorRegister
		for _, operand := range t.operands {
			operands = append(operands, operand.register)
		}
		t.emit(t.register, operands)
	}
}

func (c *neonFormula) add(emit func(result vectorRegister, operands []vectorRegister), operands ...value) *term {
	t := &term{emit: emit}
	for _, v := range operands {
		v.(*term).lastUse = t
		t.operands = append(t.operands, v.(*term))
	}
	c.body = append(c.body, t)
	return t
}

// overwrite adds an instruction whose first operand is also its result.
func (c *neonFormula) overwrite(format string, first, second, third value) value {
	t := c.add(func(result vectorRegister, in []vectorRegister) {
		if result != in[0] {
			c.emit("VMOV %v.B16, %v.B16", in[0], result)
		}
		c.emit(format, in[2], in[1], result)
	}, first, second, third)
	t.inPlace = true
	return t
}

func (c *neonFormula) apply(mnemonic string, operands ...value) value {
	return c.add(func(result vectorRegister, in []vectorRegister) {
		c.encode(mnemonic, slices.Insert(in, 0, result)...)
	}, operands...)
}

func (c *neonFormula) hoist(key any, number float32, fill func(vectorRegister)) value {
	if c.known[key] == nil {
		c.known[key] = &term{constant: true, number: number, emit: func(v vectorRegister, _ []vectorRegister) { fill(v) }}
		c.constants = append(c.constants, c.known[key])
	}
	return c.known[key]
}

func (c *neonFormula) scalar(name string) value {
	return c.hoist(name, 0, func(v vectorRegister) { c.broadcast(v, name) })
}

func (c *neonFormula) number(x float32) value {
	return c.hoist(math.Float32bits(x), x, func(v vectorRegister) {
		c.emit("MOVD $%#x, %v // %v", math.Float32bits(x), scratch, x)
		c.emit("VDUP %v, %v.S4", scratch, v)
	})
}

func (c *neonFormula) load(slice string) value {
	return c.add(func(result vectorRegister, _ []vectorRegister) {
		if c.partial {
			c.loadPart(result, c.slices[slice], 0, c.left)
		} else {
			c.emit("FMOVQ (%v), F%d", c.slices[slice], result)
		}
	})
}

func (c *neonFormula) store(slice string, v value) {
	t := c.add(func(_ vectorRegister, in []vectorRegister) {
		if c.partial {
			c.storePart(in[0], c.slices[slice], 0, c.left)
		} else {
			c.emit("FMOVQ F%d, (%v)", in[0], c.slices[slice])
		}
	}, v)
	t.lastUse = t // it has no result to keep
}

func (c *neonFormula) binary(a value, operator string, b value) value {
	// On a tie or a NaN, x86 gives b. Arm's fmin and fmax put -0 below 0, and pass
	// on a NaN from either side, so they agree only if a is a number other than 0.
	if (operator == "min" || operator == "max") && a.(*term).number == 0 {
		if operator == "min" {
			return c.ifLess(a, b, a, b)
		}
		return c.ifLess(b, a, a, b)
	}
	return c.apply(map[string]string{"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv", "min": "fmin", "max": "fmax"}[operator], a, b)
}

func (c *neonFormula) ifLess(a, b, then, otherwise value) value {
	return c.overwrite("VBSL %v.B16, %v.B16, %v.B16", c.apply("fcmgt", b, a), then, otherwise)
}

func (c *neonFormula) fma(a, b, sum value) value {
	return c.overwrite("VFMLA %v.S4, %v.S4, %v.S4", sum, a, b)
}

func (c *neonFormula) sqrt(a value) value  { return c.apply("fsqrt", a) }
func (c *neonFormula) float(a value) value { return c.apply("scvtf", a) }

func (c *neonFormula) integer(a value, operator string, b value) value {
	return c.add(func(result vectorRegister, in []vectorRegister) {
		c.emit("%s %v.S4, %v.S4, %v.S4", map[string]string{"+": "VADD", "-": "VSUB"}[operator], in[1], in[0], result)
	}, a, b)
}

func (c *neonFormula) shift(a value, left int) value {
	return c.add(func(result vectorRegister, in []vectorRegister) {
		if left < 0 {
			c.shiftRight(result, in[0], -left)
		} else {
			c.emit("VSHL $%d, %v.S4, %v.S4", left, in[0], result)
		}
	}, a)
}
