//go:build !(amd64 || arm64) || purego

package kernel

func available() []instructionSet { return []instructionSet{setGo} }
