// Command gen writes the assembly of package kernel, and the portable Go that
// gives the same bits. It is a module of its own, so that avo stays out of the
// product's dependencies. Run it with "go generate ./internal/numeric/kernel".
package main

import (
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, set := range []isa{avx2, avx512} {
		for vectors := 1; vectors <= len(set.tileRows); vectors++ {
			emitPanel(set, vectors, false)
			emitPanel(set, vectors, true)
		}
		for _, vectors := range rowSumWidths {
			emitRowSum(set, vectors)
		}
		for _, f := range formulas {
			emitFormula(set, f)
		}
	}
	emitFused()
	emitDots()
	emitTurn()
	build.Generate()

	assembly, stubs := neonFiles()
	for name, source := range map[string][]byte{
		"../formulas.go":       portableFile(),
		"../formulas_amd64.go": dispatchFile(avx2, avx512),
		"../formulas_arm64.go": dispatchFile(neon),
		"../kernel_arm64.go":   stubs,
		"../kernel_arm64.s":    assembly,
	} {
		if err := os.WriteFile(name, source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
