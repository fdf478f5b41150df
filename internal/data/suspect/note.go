package suspect

import (
	"fmt"
	"strings"
)

// namedRows bounds the length of a note.
const namedRows = 10

// Note names a column's suspect rows and their values, in a sentence without its
// full stop. It is empty if there are none. When gives a row's time or number.
func Note(column string, values []float64, rows []int, when func(row int) string) string {
	if len(rows) == 0 {
		return ""
	}
	var named []string
	for _, row := range rows[:min(len(rows), namedRows)] {
		named = append(named, fmt.Sprintf("%.12g at %s", values[row], when(row)))
	}
	list := strings.Join(named, ", ")
	if len(rows) == 1 {
		return fmt.Sprintf("Column %q has a suspect value, far from those around it: %s", column, list)
	}
	if len(rows) > namedRows {
		list += fmt.Sprintf(", and %d more", len(rows)-namedRows)
	}
	return fmt.Sprintf("Column %q has %d suspect values, far from those around them: %s", column, len(rows), list)
}
