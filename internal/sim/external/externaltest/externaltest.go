// Package externaltest finds the Python in which tests play Gymnasium's environments.
package externaltest

import (
	"os"
	"testing"
)

// Python returns one that has Gymnasium, or skips the test.
func Python(t testing.TB) string {
	t.Helper()
	path := os.Getenv("TROUPE_GYMNASIUM_PYTHON")
	if path == "" {
		t.Skip("TROUPE_GYMNASIUM_PYTHON does not name a Python with Gymnasium: .ci/gymnasium installs one")
	}
	return path
}
