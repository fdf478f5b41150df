// Package randomtest gives property tests the same cases on every run, so that a
// failure comes from a change. To try others, give -rapid.seed=N, or 0 for any.
package randomtest

import (
	"flag"

	"pgregory.net/rapid"
)

func init() {
	// It is other than 0 if RAPID_SEED is set, and the command line is parsed later.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}

// Check is rapid.Check, with that seed.
func Check(t rapid.TB, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
