package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	textWidth   = 100 // characters, which only a longer word passes
	screenLines = 40  // past which the headline has scrolled away, and is said again
	columnGap   = 2
)

// Print writes the verdict, the table and its details as text, and then any closing lines as they are.
func (t *Table) Print(w io.Writer, closing ...string) error {
	headline := wrap(Printable(t.Verdict.Headline), textWidth)
	paragraphs := [][]string{headline, hanging(t.Verdict.Findings())}
	for table := t; table != nil; table = table.Details {
		paragraphs = append(paragraphs, table.Shown().paragraphs()...)
	}
	if len(slices.Concat(paragraphs...)) > screenLines && len(headline) > 0 {
		paragraphs = append(paragraphs, wrap("In short: "+Printable(t.Verdict.Headline), textWidth))
	}
	var last []string
	for _, line := range closing {
		last = append(last, Printable(line))
	}
	var texts []string
	for _, lines := range append(paragraphs, last) {
		if len(lines) > 0 {
			texts = append(texts, strings.Join(lines, "\n"))
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(texts, "\n\n"))
	return err
}

// paragraphs returns the lines of the title, the figures, the legend and the notes.
func (t *Table) paragraphs() [][]string {
	var notes []string
	for _, note := range t.Notes {
		notes = append(notes, wrap(Printable(note), textWidth)...)
	}
	methods, columns := t.Legend()
	title := [][]string{wrap(Printable(t.Title), textWidth)}
	return slices.Concat(title, t.grids(), [][]string{hanging(methods), hanging(columns), notes})
}

// A textColumn is a title, wrapped to the width of the cells under it.
type textColumn struct {
	title, cells []string
	width        int
}

func newTextColumn(title string, cells []string) textColumn {
	const titleLines = 4
	title = Printable(title)
	c := textColumn{cells: cells}
	for width := max(widest(cells), widest(strings.Fields(title))); ; width++ {
		c.title = wrap(title, width)
		if len(c.title) <= titleLines {
			break
		}
	}
	c.width = max(widest(cells), widest(c.title))
	return c
}

// grids lays the figures out. Columns that do not fit go into a further grid, which names the rows again.
func (t *Table) grids() (grids [][]string) {
	column := func(title string, cell func(Row) string) textColumn {
		var cells []string
		for _, row := range t.Rows {
			cells = append(cells, Printable(cell(row)))
		}
		return newTextColumn(title, cells)
	}
	names := column(t.RowHeading(), Row.Name)
	var columns []textColumn
	for i, c := range t.Columns {
		columns = append(columns, column(c.Title, func(r Row) string { return c.Format(r.Figures[i]) }))
	}
	if settings := column("", Row.Aside); settings.width > 0 {
		columns = append(columns, settings)
	}

	if len(columns) == 0 {
		return [][]string{gridLines([]textColumn{names})}
	}
	for len(columns) > 0 {
		count := fitting(columns, textWidth-names.width)
		grids = append(grids, gridLines(append([]textColumn{names}, columns[:count]...)))
		columns = columns[count:]
	}
	return grids
}

// fitting returns how many columns go into the next grid. It leaves no column alone in the last one.
func fitting(columns []textColumn, room int) int {
	for i, c := range columns {
		room -= columnGap + c.width
		switch {
		case room >= 0:
		case i == len(columns)-1 && i > 2:
			return i - 1
		default:
			return max(i, 1)
		}
	}
	return len(columns)
}

func gridLines(columns []textColumn) []string {
	tallest := slices.MaxFunc(columns, func(a, b textColumn) int { return cmp.Compare(len(a.title), len(b.title)) })
	lines := make([]string, len(tallest.title)+len(tallest.cells))
	for _, c := range columns {
		above := make([]string, len(tallest.title)-len(c.title))
		for i, text := range slices.Concat(above, c.title, c.cells) {
			lines[i] += padded(text, c.width+columnGap)
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// hanging lists terms with their meanings beside them. A long name has a line to itself.
func hanging(terms []Term) (lines []string) {
	const longName = 36
	indent := columnGap
	for _, term := range terms {
		if width := utf8.RuneCountInString(Printable(term.Name)); width <= longName {
			indent = max(indent, width+columnGap)
		}
	}
	for _, term := range terms {
		name := Printable(term.Name)
		if utf8.RuneCountInString(name) > longName {
			lines = append(lines, name)
			name = ""
		}
		for _, line := range wrap(Printable(term.Meaning), textWidth-indent) {
			lines = append(lines, padded(name, indent)+line)
			name = ""
		}
	}
	return lines
}

// wrap breaks text at spaces, but not between a figure and its interval.
func wrap(text string, width int) (lines []string) {
	const bound = "\x00±\x00" // printable text has no such byte
	for _, word := range strings.FieldsFunc(strings.ReplaceAll(text, " ± ", bound), func(r rune) bool { return r == ' ' }) {
		word = strings.ReplaceAll(word, bound, " ± ")
		last := len(lines) - 1
		if last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func widest(texts []string) (width int) {
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	return width
}

func padded(text string, width int) string { return fmt.Sprintf("%-*s", width, text) }

// Printable quotes text that holds anything but what can be seen, so that a name from
// a user's file cannot steer a terminal or turn its line around.
func Printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
