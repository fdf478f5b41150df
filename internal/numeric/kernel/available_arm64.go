//go:build !purego

package kernel

// available needs no check, as Go runs on no arm64 processor without NEON.
func available() []instructionSet { return []instructionSet{setNEON, setGo} }
