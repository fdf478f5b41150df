package main

// abreast is the calc that takes a formula through several vectors together. A
// formula is one long chain, and the processor cannot look far enough ahead to
// start the next vector's by itself.
type abreast []*vector

// each applies an operation in every vector. An operand is one value for all, or one for each.
func (a abreast) each(operate func(c *vector, own func(value) value) value) value {
	results := make([]value, len(a))
	for i, c := range a {
		results[i] = operate(c, func(v value) value {
			if several, ok := v.([]value); ok {
				return several[i]
			}
			return v
		})
	}
	return results
}

func (a abreast) scalar(name string) value { return a[0].scalar(name) }
func (a abreast) number(x float32) value   { return a[0].number(x) }

func (a abreast) load(slice string) value {
	return a.each(func(c *vector, _ func(value) value) value { return c.load(slice) })
}

func (a abreast) store(slice string, v value) {
	a.each(func(c *vector, own func(value) value) value { c.store(slice, own(v)); return nil })
}

func (a abreast) binary(x value, operator string, y value) value {
	return a.each(func(c *vector, own func(value) value) value { return c.binary(own(x), operator, own(y)) })
}

func (a abreast) integer(x value, operator string, y value) value {
	return a.each(func(c *vector, own func(value) value) value { return c.integer(own(x), operator, own(y)) })
}

func (a abreast) fma(x, y, z value) value {
	return a.each(func(c *vector, own func(value) value) value { return c.fma(own(x), own(y), own(z)) })
}

func (a abreast) ifLess(x, y, then, otherwise value) value {
	return a.each(func(c *vector, own func(value) value) value {
		return c.ifLess(own(x), own(y), own(then), own(otherwise))
	})
}

func (a abreast) shift(x value, left int) value {
	return a.each(func(c *vector, own func(value) value) value { return c.shift(own(x), left) })
}

func (a abreast) sqrt(x value) value {
	return a.each(func(c *vector, own func(value) value) value { return c.sqrt(own(x)) })
}

func (a abreast) float(x value) value {
	return a.each(func(c *vector, own func(value) value) value { return c.float(own(x)) })
}
