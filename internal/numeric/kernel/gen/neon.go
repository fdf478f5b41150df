package main

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
	"golang.org/x/arch/arm64/arm64asm"
)

// The widest tile keeps 24 sums, 4 vectors of b and 4 elements of a in the 32 registers.
var neon = isa{name: "NEON", lanes: 4, tileRows: []int{8, 8, 8, 6}, dots: "dotsNEON", turn: "nil"}

type (
	// An integerRegister is R0 to R26, but never R18, which macOS and Windows keep.
	// Those above are for the assembler, the goroutine, the frame and the link.
	integerRegister int
	// A vectorRegister is V0 to V31, whose low bits Go calls F0 to F31.
	vectorRegister int
)

func (r integerRegister) String() string { return fmt.Sprintf("R%d", int(r)) }
func (v vectorRegister) String() string  { return fmt.Sprintf("V%d", int(v)) }

// scratch is never handed out, and any method of arm may overwrite it.
const scratch integerRegister = 26

// An arm writes arm64 assembly, which avo does not.
type arm struct {
	text, stubs strings.Builder
	signature   *gotypes.Signature // of the function being written
	unused      integerRegister    // the first that it has not taken
}

// neonFiles returns the assembly and its Go declarations.
func neonFiles() (assembly, stubs []byte) {
	var a arm
	a.text.WriteString(generated + notPureGo + "#include \"textflag.h\"\n")
	for vectors := 1; vectors <= len(neon.tileRows); vectors++ {
		a.panel(vectors, false)
		a.panel(vectors, true)
	}
	for _, f := range formulas {
		a.formula(f)
	}
	a.dots()
	return []byte(a.text.String()), goFile(notPureGo, "%s", &a.stubs)
}

func (a *arm) function(name, signature string) {
	a.signature = must(gotypes.ParseSignature(signature))
	a.unused = 0
	declaration := "func " + name + strings.TrimPrefix(signature, "func")
	fmt.Fprintf(&a.stubs, "//go:noescape\n%s\n\n", declaration)
	fmt.Fprintf(&a.text, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", declaration, name, a.signature.Bytes())
}

func (a *arm) emit(format string, args ...any) { fmt.Fprintf(&a.text, "\t"+format+"\n", args...) }
func (a *arm) label(name string)               { fmt.Fprintf(&a.text, "\n%s:\n", name) }

func (a *arm) register() integerRegister {
	switch a.unused {
	case 18:
		a.unused++
	case scratch:
		panic("out of integer registers")
	}
	a.unused++
	return a.unused - 1
}

func (a *arm) argument(name string) gotypes.Component { return a.signature.Params().Lookup(name) }

func onStack(c gotypes.Component) string { return must(c.Resolve()).Addr.Asm() }

// take loads an argument, or a part of one, into a new register.
func (a *arm) take(c gotypes.Component) integerRegister {
	r := a.register()
	a.emit("MOVD %s, %v", onStack(c), r)
	return r
}

func (a *arm) param(name string) integerRegister { return a.take(a.argument(name)) }

// broadcast fills v with a float32 argument.
func (a *arm) broadcast(v vectorRegister, name string) {
	a.emit("FMOVS %s, F%d", onStack(a.argument(name)), v)
	a.emit("VDUP %v.S[0], %[1]v.S4", v)
}

func (a *arm) clear(v vectorRegister) { a.emit("VEOR %v.B16, %[1]v.B16, %[1]v.B16", v) }

// loadPart reads the first 1, 2 or 3 lanes, as the low two bits of lanes say,
// and clears the rest. NEON has no masks, and the next byte may not be mapped.
func (a *arm) loadPart(v vectorRegister, base integerRegister, offset int, lanes integerRegister) {
	a.part(fmt.Sprintf("%d(%v), F%d", offset, base, v), fmt.Sprintf("VLD1 (%v), %v.S[2]", scratch, v), base, offset, lanes)
}

// storePart writes the lanes that loadPart reads.
func (a *arm) storePart(v vectorRegister, base integerRegister, offset int, lanes integerRegister) {
	a.part(fmt.Sprintf("F%d, %d(%v)", v, offset, base), fmt.Sprintf("VST1 %v.S[2], (%v)", v, scratch), base, offset, lanes)
}

func (a *arm) part(operands, moveThird string, base integerRegister, offset int, lanes integerRegister) {
	a.emit("FMOVS %s", operands)
	a.emit("TBZ $1, %v, 5(PC)", lanes)
	a.emit("FMOVD %s", operands)
	a.emit("TBZ $0, %v, 3(PC)", lanes)
	a.emit("ADD $%d, %v, %v", offset+8, base, scratch)
	a.emit("%s", moveThird)
}

// opcodes are the instructions on four 32-bit lanes that Go's assembler lacks.
var opcodes = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00,
	"fmin": 0x4ea0f400, "fmax": 0x4e20f400, "fcmgt": 0x6ea0e400, "faddp": 0x6e20d400,
	"fsqrt": 0x6ea1f800, "scvtf": 0x4e21d800,
}

// encode emits one of opcodes. The registers are in Arm's order, result first.
func (a *arm) encode(mnemonic string, registers ...vectorRegister) {
	bits := opcodes[mnemonic]
	names := make([]string, len(registers))
	for i, v := range registers {
		bits |= uint32(v) << []int{0, 5, 16}[i]
		names[i] = fmt.Sprintf("v%d.4s", v)
	}
	a.word(bits, mnemonic+" "+strings.Join(names, ", "))
}

// addScaled adds x times the first lane of y to sum, rounding once.
func (a *arm) addScaled(sum, x, y vectorRegister) {
	a.word(0x4f801000|uint32(sum|x<<5|y<<16), fmt.Sprintf("fmla v%d.4s, v%d.4s, v%d.s[0]", sum, x, y))
}

func (a *arm) shiftRight(result, x vectorRegister, by int) {
	a.word(0x4f000400|uint32(result|x<<5)|uint32(64-by)<<16, fmt.Sprintf("sshr v%d.4s, v%d.4s, #%d", result, x, by))
}

// word emits an instruction by its bits, if a disassembler agrees on what they mean.
func (a *arm) word(bits uint32, meaning string) {
	if read := arm64asm.GNUSyntax(must(arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, bits)))); read != meaning {
		panic(fmt.Sprintf("%#x is %q, not %q", bits, read, meaning))
	}
	a.emit("WORD $%#x // %s", bits, meaning)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
