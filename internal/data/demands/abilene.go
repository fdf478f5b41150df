package demands

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"
)

// The Abilene matrices of Yin Zhang have a line for every five minutes, and no header or
// dates. A line has a figure for each pair of these nodes, row by row, in 100 bytes. His
// original files follow each figure with four estimates of it.
var abileneNodes = []string{"ATLAM5", "ATLAng", "CHINng", "DNVRng", "HSTNng", "IPLSng", "KSCYng", "LOSAng", "NYCMng", "SNVAng", "STTLng", "WASHng"}

const (
	abileneStep    = 5 * time.Minute
	abilenePairs   = 12 * 12
	withEstimates  = 5 * abilenePairs
	abilenePerMbps = 1e6 * 300 / (100 * 8)
)

// isAbilene judges by the first line, which must be all numbers.
func isAbilene(text []byte) bool {
	text = bytes.TrimSpace(text[:min(len(text), 64<<10)])
	figures := bytes.Fields(text[:lineLength(text)])
	if len(figures) != abilenePairs && len(figures) != withEstimates {
		return false
	}
	for _, figure := range figures {
		if _, err := strconv.ParseFloat(string(figure), 64); err != nil {
			return false
		}
	}
	return true
}

// readAbilene adds a matrix for each line.
func (b *batch) readAbilene(path string, text []byte) error {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		number++
		figures := bytes.Fields(line)
		if len(figures) == 0 {
			continue
		}
		if len(figures) != abilenePairs && len(figures) != withEstimates {
			return fmt.Errorf("%s line %d has %d figures, and a matrix of Abilene has %d", path, number, len(figures), abilenePairs)
		}
		m := matrix{path: path, undated: true}
		for pair := range abilenePairs {
			value, err := parseValue(figures[pair*len(figures)/abilenePairs], 0)
			if err != nil {
				return fmt.Errorf("%s line %d: %w", path, number, err)
			}
			b.add(&m, []byte(abileneNodes[pair/len(abileneNodes)]), []byte(abileneNodes[pair%len(abileneNodes)]), math.Round(value/abilenePerMbps*1e6)/1e6) // to a bit a second, as SNDlib has it
		}
		b.matrices = append(b.matrices, m)
	}
	return nil
}
