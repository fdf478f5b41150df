package page

import (
	"strings"
	"unicode"
)

// textWidth estimates how many pixels some text takes in type of a size. SVG wraps nothing, and
// the reader's font is not known, so this errs on the wide side of DejaVu Sans, the widest usual one.
func textWidth(text string, size float64) float64 {
	var ems float64
	for _, r := range text {
		switch {
		case strings.ContainsRune("ijl'’|", r):
			ems += 0.32
		case strings.ContainsRune(" .,:;/\\!()[]-frtIJ", r):
			ems += 0.42
		case strings.ContainsRune("mwMW%@", r):
			ems++
		case unicode.IsDigit(r) || r < unicode.MaxLatin1 && unicode.IsLower(r):
			ems += 0.64
		case r < unicode.MaxLatin1:
			ems += 0.84
		default:
			ems += 1.1
		}
	}
	return ems * size
}

// wrap cuts text into lines that fit a width: after a space or a separator where it can, and anywhere if it must.
func wrap(text string, size, width float64) (lines []string) {
	start := 0
	pause := 0 // the last good place to cut
	for at, r := range text {
		end := min(at+len(string(r)), len(text))
		for r != ' ' && at > start && textWidth(text[start:end], size) > width {
			if pause <= start {
				pause = at
			}
			lines = append(lines, strings.TrimSpace(text[start:pause]))
			start = pause
		}
		if strings.ContainsRune(" /,", r) {
			pause = end
		}
	}
	if start < len(text) {
		lines = append(lines, strings.TrimSpace(text[start:]))
	}
	return lines
}
