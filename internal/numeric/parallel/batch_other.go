//go:build !linux

package parallel

// PreferThroughput does nothing, except on Linux.
func PreferThroughput() {}
