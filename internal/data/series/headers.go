package series

import (
	"fmt"
	"slices"
	"strings"
)

// secondHeader is the error for a header that is unlike the table's own.
func (s *sheet) secondHeader(stray, header record) error {
	if header.cells == nil {
		return fmt.Errorf("%s line %d: %s is a header among the rows; move it to the top, or take it out",
			s.table.Name, stray.line, quote(strings.Join(stray.cells, string(s.separator))))
	}
	return fmt.Errorf("%s line %d: %s is a second header, unlike that on line %d; take it out, or give each table a file of its own",
		s.table.Name, stray.line, quote(strings.Join(stray.cells, string(s.separator))), header.line)
}

// checkAbove refuses a layout that has taken a second header for the first: one that
// leaves a table above it, or that fits the rows less than an earlier one does.
func (s *sheet) checkAbove(l layout) error {
	if l.header.cells == nil || s.table.format1 {
		return nil
	}
	for i, r := range l.preamble {
		if r.line >= l.header.line || !isHeader(r) {
			continue
		}
		misfits := len(l.header.cells) != l.width && len(trimEmpty(l.header.cells)) != l.width
		if misfits && len(r.cells) == l.width || namesTime(r) && startsTable(l.preamble[i+1:], len(r.cells)) {
			return s.secondHeader(l.header, r)
		}
	}
	return nil
}

// startsTable reports whether the first two records are rows with a time and a number.
// One alone may be the details of an export.
func startsTable(rows []record, width int) bool {
	const leastRows = 2
	isSample := func(r record) bool {
		return len(r.cells) == width && slices.ContainsFunc(r.cells, isTime) && tallyOf(r.cells)[kindNumber] > 0
	}
	return len(rows) >= leastRows && isSample(rows[0]) && isSample(rows[1])
}

// isHeader reports whether a record is several names and nothing else, but for an
// unnamed first column. It is asked of every row, and so turns data away early.
func isHeader(r record) bool {
	if slices.ContainsFunc(r.cells, isSampleCell) {
		return false
	}
	names := trimEmpty(r.cells)
	if len(names) > 0 && names[0] == "" {
		names = names[1:]
	}
	return len(names) > 1 && !r.comment() && !slices.ContainsFunc(names, isPeriod) && tallyOf(names)[kindText] == len(names)
}

// isSampleCell reports whether a cell starts as numbers and most times do.
func isSampleCell(cell string) bool { return cell != "" && isDigit(cell[0]) }

// repeats reports whether a record is the header or a title again, as in files joined end to end.
func (l *layout) repeats(r record) bool {
	if isSampleCell(r.cells[0]) && l.header.cells != nil && !isSampleCell(l.header.cells[0]) { // as nearly every row
		return false
	}
	same := func(name, cell string) bool { return strings.EqualFold(name, strings.TrimPrefix(cell, "\ufeff")) }
	if slices.EqualFunc(l.header.cells, r.cells, same) {
		return true
	}
	return slices.ContainsFunc(l.preamble, func(above record) bool {
		return slices.EqualFunc(above.cells, r.cells, same) && tallyOf(r.cells)[kindText] > 0 && !slices.ContainsFunc(r.cells, isSampleCell)
	})
}
