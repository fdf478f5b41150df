//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// available lists the instruction sets that this processor runs, widest first.
func available() []instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []instructionSet{setGo}
	case !cpu.X86.HasAVX512F:
		return []instructionSet{setAVX2, setGo}
	}
	return []instructionSet{setAVX512, setAVX2, setGo}
}
