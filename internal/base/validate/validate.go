// Package validate words the errors for settings that are out of range.
package validate

import (
	"cmp"
	"fmt"
)

type number interface{ ~int | ~int64 | ~float64 }

// Between requires low ≤ value ≤ high, which NaN never is.
func Between[T number](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

// Above requires low < value ≤ high.
func Above[T number](name string, value, low, high T) error {
	if value > low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be above %v and at most %v, not %v", name, low, high, value)
}

// First returns the first error, so that the user gets one line.
func First(errs ...error) error { return cmp.Or(errs...) }
