package main

import "math"

// A formula is an element-wise kernel. It is written once, against calc, and
// comes out as AVX-512, AVX2, NEON and portable Go that round in the same places.
type formula struct {
	name, doc       string
	slices, scalars []string
	body            func(c calc)
}

// A value is a float32 in a formula: a register, or a Go expression.
type value any

// calc is the arithmetic that a formula may use. Each operation rounds once.
type calc interface {
	load(slice string) value
	store(slice string, v value)
	scalar(name string) value
	number(x float32) value

	// binary applies + - * /, or "min" or "max", which return b if it is NaN.
	binary(a value, operator string, b value) value
	fma(a, b, c value) value // a·b + c
	sqrt(a value) value
	ifLess(a, b, then, otherwise value) value // otherwise, if a or b is NaN

	// These treat the 32 bits as a signed integer.
	integer(a value, operator string, b value) value // + or -
	shift(a value, left int) value                   // to the right if negative
	float(a value) value
}

var formulas = []formula{{
	name: "Add", doc: "sets dst = x + y.",
	slices: []string{"dst", "x", "y"},
	body:   func(c calc) { c.store("dst", c.binary(c.load("x"), "+", c.load("y"))) },
}, {
	name: "Scale", doc: "sets dst = a·x.",
	slices: []string{"dst", "x"}, scalars: []string{"a"},
	body: func(c calc) { c.store("dst", c.binary(c.scalar("a"), "*", c.load("x"))) },
}, {
	name: "Blend", doc: "moves dst a share t of the way to x.",
	slices: []string{"dst", "x"}, scalars: []string{"t"},
	body: func(c calc) { c.store("dst", blend(c, c.load("dst"), c.load("x"), c.scalar("t"))) },
}, {
	name: "AddProduct", doc: "adds x·y to dst.",
	slices: []string{"dst", "x", "y"},
	body:   func(c calc) { c.store("dst", c.fma(c.load("x"), c.load("y"), c.load("dst"))) },
}, {
	name: "AddScaled", doc: "adds a·x to dst.",
	slices: []string{"dst", "x"}, scalars: []string{"a"},
	body: func(c calc) { c.store("dst", c.fma(c.load("x"), c.scalar("a"), c.load("dst"))) },
}, {
	name: "Relax", doc: "sets dst = min(dst, x + a), as a search for shortest paths does over an edge of length a.",
	slices: []string{"dst", "x"}, scalars: []string{"a"},
	body: func(c calc) {
		c.store("dst", c.binary(c.load("dst"), "min", c.binary(c.load("x"), "+", c.scalar("a"))))
	},
}, {
	name: "Tanh", doc: "sets dst = tanh x, within 4e-7.",
	slices: []string{"dst", "x"},
	body:   func(c calc) { c.store("dst", tanh(c, c.load("x"))) },
}, {
	name: "TanhBack", doc: "multiplies grad by the slope of tanh where it equals y.",
	slices: []string{"grad", "y"},
	body:   func(c calc) { c.store("grad", tanhBack(c, c.load("grad"), c.load("y"))) },
}, {
	name: "ReLU", doc: "sets dst = max(x, 0).",
	slices: []string{"dst", "x"},
	body:   func(c calc) { c.store("dst", c.binary(c.number(0), "max", c.load("x"))) },
}, {
	name: "ReLUBack", doc: "multiplies grad by the slope of ReLU where it equals y.",
	slices: []string{"grad", "y"},
	body: func(c calc) {
		slope := c.binary(c.number(1), "min", c.binary(c.load("y"), "*", c.number(1e38)))
		c.store("grad", c.binary(c.load("grad"), "*", slope))
	},
}, {
	name: "GRUGates",
	doc: "finishes a step of a gated recurrent unit. It turns the sums r, z and n\n" +
		"// into the gates r = σ(r), z = σ(z), n = tanh(n + r·m), and sets next = (1-z)·n + z·h.",
	slices: []string{"next", "r", "z", "n", "m", "h"},
	body: func(c calc) {
		c.store("r", sigmoid(c, c.load("r")))
		c.store("z", sigmoid(c, c.load("z")))
		n := tanh(c, c.fma(c.load("r"), c.load("m"), c.load("n")))
		c.store("n", n)
		c.store("next", blend(c, n, c.load("h"), c.load("z")))
	},
}, {
	name: "GRUGatesBack",
	doc: "undoes GRUGates. Given the gradient of next in grad, it replaces r, z, n\n" +
		"// and m by the gradients of their sums, and grad by its direct part in that of h.",
	slices: []string{"grad", "r", "z", "n", "m", "h"},
	body: func(c calc) {
		mul := func(a, b value) value { return c.binary(a, "*", b) }
		rest := func(a value) value { return c.binary(c.number(1), "-", a) }
		grad := c.load("grad")
		r := c.load("r")
		z := c.load("z")
		n := c.load("n")
		through := mul(grad, rest(z))
		dn := mul(through, rest(mul(n, n)))
		dm := mul(dn, r)
		c.store("grad", mul(grad, z))
		c.store("r", mul(mul(dm, c.load("m")), rest(r)))
		c.store("z", mul(mul(through, z), c.binary(c.load("h"), "-", n)))
		c.store("n", dn)
		c.store("m", dm)
	},
}, {
	name: "Exp", doc: "sets dst = eˣ, with x held to [-87, 88] so that dst is normal.",
	slices: []string{"dst", "x"},
	body:   func(c calc) { c.store("dst", exp(c, c.load("x"))) },
}, {
	name: "Log", doc: "sets dst = ln x, for positive normal x.",
	slices: []string{"dst", "x"},
	body:   func(c calc) { c.store("dst", ln(c, c.load("x"))) },
}, {
	name: "Max", doc: "sets dst = max(dst, x).",
	slices: []string{"dst", "x"},
	body:   func(c calc) { c.store("dst", c.binary(c.load("dst"), "max", c.load("x"))) },
}, {
	name: "SoftmaxTerm",
	doc: "begins a softmax, for one choice in many rows. It takes each row's top logit from z,\n" +
		"// sets e = eᶻ and adds that to sum. Where z is the lowest float32, it and e become 0.",
	slices: []string{"e", "z", "sum", "top"},
	body: func(c calc) {
		ifAllowed := func(v value) value { return c.ifLess(c.load("z"), c.number(-math.MaxFloat32/2), c.number(0), v) }
		shifted := func() value { return c.binary(c.load("z"), "-", c.load("top")) } // twice, to spare registers
		e := ifAllowed(exp(c, shifted()))
		c.store("z", ifAllowed(shifted()))
		c.store("e", e)
		c.store("sum", c.binary(c.load("sum"), "+", e))
	},
}, {
	name: "SoftmaxShare",
	doc: "finishes it, given the logarithm of each sum. It turns e into the probability p\n" +
		"// and z into ln p, and takes p·ln p from entropy.",
	slices: []string{"e", "z", "entropy", "sum", "logSum"},
	body: func(c calc) {
		p := c.binary(c.load("e"), "*", c.binary(c.number(1), "/", c.load("sum")))
		logP := c.binary(c.load("z"), "-", c.load("logSum"))
		c.store("e", p)
		c.store("z", logP)
		c.store("entropy", c.binary(c.load("entropy"), "-", c.binary(p, "*", logP)))
	},
}, {
	name: "SoftmaxBack",
	doc: "sets d = p·(gain + bonus·(logP + entropy)). For a choice that was not taken,\n" +
		"// that is the derivative of −gain·ln p(taken) − bonus·entropy by its logit.",
	slices: []string{"d", "p", "logP", "entropy", "gain"}, scalars: []string{"bonus"},
	body: func(c calc) {
		spread := c.binary(c.scalar("bonus"), "*", c.binary(c.load("logP"), "+", c.load("entropy")))
		c.store("d", c.binary(c.load("p"), "*", c.binary(c.load("gain"), "+", spread)))
	},
}, {
	name: "Clipped",
	doc: "sets objective = min(ratio·weight, clip(ratio, low, high)·weight), and gain to its\n" +
		"// derivative by ln ratio.",
	slices: []string{"objective", "gain", "ratio", "weight"}, scalars: []string{"low", "high"},
	body: func(c calc) {
		ratio := c.load("ratio")
		weight := c.load("weight")
		free := c.binary(ratio, "*", weight)
		held := c.binary(c.binary(c.scalar("high"), "min", c.binary(c.scalar("low"), "max", ratio)), "*", weight)
		c.store("objective", c.ifLess(held, free, held, free))
		c.store("gain", c.ifLess(held, free, c.number(0), free))
	},
}, {
	name: "Adam",
	doc: "takes one step on the weights w with the gradient g·scale. It updates the\n" +
		"// moments m and v, and adds step·m / (√v + epsilon) to w.",
	slices: []string{"w", "m", "v", "g"}, scalars: []string{"scale", "beta1", "beta2", "step", "epsilon"},
	body: func(c calc) {
		g := c.binary(c.load("g"), "*", c.scalar("scale"))
		m := blend(c, g, c.load("m"), c.scalar("beta1"))
		v := blend(c, c.binary(g, "*", g), c.load("v"), c.scalar("beta2"))
		c.store("m", m)
		c.store("v", v)
		direction := c.binary(m, "/", c.binary(c.sqrt(v), "+", c.scalar("epsilon")))
		c.store("w", c.fma(direction, c.scalar("step"), c.load("w")))
	},
}}

// blend is (1-t)·a + t·b.
func blend(c calc, a, b, t value) value { return c.fma(c.binary(b, "-", a), t, a) }

func clamp(c calc, x value, low, high float32) value {
	return c.binary(c.number(high), "min", c.binary(c.number(low), "max", x))
}

// polynomial takes its coefficients from the highest power down.
func polynomial(c calc, x value, coefficients ...float32) value {
	sum := c.number(coefficients[0])
	for _, k := range coefficients[1:] {
		sum = c.fma(sum, x, c.number(k))
	}
	return sum
}

// tanh is x·P(x²)/Q(x²), a minimax fit on [-8, 8] with relative error 7e-9.
func tanh(c calc, x value) value {
	x = clamp(c, x, -8, 8)
	u := c.binary(x, "*", x)
	p := polynomial(c, u, 1.5292448e-08, 2.1939115e-05, 0.0035743127, 0.13446794, 1)
	q := polynomial(c, u, 8.5476887e-07, 0.00034157178, 0.026174802, 0.46780124, 1)
	return c.binary(c.binary(x, "*", p), "/", q)
}

// tanhBack is grad·(1 − y²).
func tanhBack(c calc, grad, y value) value {
	return c.binary(grad, "*", c.binary(c.number(1), "-", c.binary(y, "*", y)))
}

// sigmoid is (1 + tanh(x/2)) / 2.
func sigmoid(c calc, x value) value {
	return c.fma(tanh(c, c.binary(x, "*", c.number(0.5))), c.number(0.5), c.number(0.5))
}

// exp is 2ⁿ·eʳ with x = n·ln 2 + r. Adding 1.5·2²³ rounds n to a whole number
// and leaves it in the low bits, from where it is shifted into an exponent.
func exp(c calc, x value) value {
	const round, ln2High = 3 << 22, 0.693359375
	x = clamp(c, x, -87, 88)
	bits := c.fma(x, c.number(math.Log2E), c.number(round))
	n := c.binary(bits, "-", c.number(round))
	r := c.fma(n, c.number(ln2High-math.Ln2), c.fma(n, c.number(-ln2High), x))
	series := polynomial(c, r, 1./5040, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1)
	return c.binary(series, "*", c.integer(c.shift(bits, 23), "+", c.number(1)))
}

// ln is n·ln 2 + 2·artanh((m-1)/(m+1)) with x = 2ⁿ·m and m in [√½, √2).
func ln(c calc, x value) value {
	n := c.shift(c.integer(x, "-", c.number(math.Sqrt2/2)), -23)
	m := c.integer(x, "-", c.shift(n, 23))
	s := c.binary(c.binary(m, "-", c.number(1)), "/", c.binary(m, "+", c.number(1)))
	series := polynomial(c, c.binary(s, "*", s), 2./9, 2./7, 2./5, 2./3, 2)
	return c.fma(c.float(n), c.number(math.Ln2), c.binary(s, "*", series))
}
