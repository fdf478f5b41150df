package series

import "slices"

// plainCell returns a plain number for a quantity such as 500m, a date for a period
// such as 2024-Q1, and "" for any other cell.
func plainCell(cell string) string {
	if quantitySuffix(cell) != "" {
		return "1"
	}
	if isPeriod(cell) {
		return "2024-01-01"
	}
	return ""
}

// maskValues returns records in which quantities and periods are plain, so that their
// rows look like data. A header such as "1m,5m,15m" has none below it, and stays.
func maskValues(rows []record) []record {
	type place struct{ width, column int }
	counts := map[place]int{}
	for _, r := range rows {
		for c, cell := range r.cells {
			if plainCell(cell) != "" {
				counts[place{width: len(r.cells), column: c}]++
			}
		}
	}
	if len(counts) == 0 {
		return rows
	}
	masked := make([]record, len(rows))
	for i, r := range rows {
		masked[i] = record{cells: slices.Clone(r.cells), line: r.line}
		underNames := i > 0 && namesAll(len(r.cells))(rows[i-1]) && !namesTime(r)
		for c, cell := range r.cells {
			plain := plainCell(cell)
			if plain != "" && (underNames || counts[place{width: len(r.cells), column: c}] > 1) {
				masked[i].cells[c] = plain
			}
		}
	}
	return masked
}
