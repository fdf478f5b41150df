package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// The file is a document if it is compiled alone, and only its tables if another reads it with \input.
// Its first line is always the same, which is how an earlier one is known.
const (
	latexOpening = `% Troupe report. Compile this file, \input it, or copy a table out of it. It needs no package.
\providecommand{\unichar}[1]{[U+#1]}% for a letter that LaTeX's own fonts lack
\expandafter\ifx\csname @nodocument\endcsname\relax \def\troupeend{}\else
\documentclass{article}\def\troupeend{\end{document}}\begin{document}\fi
`
	latexClosing = "\n\\troupeend\n"
)

// The sizes are for \footnotesize on the page of the class article, in widths of a digit and in lines.
const (
	latexWidth   = 80
	latexLines   = 44
	latexPadding = 3 // around a column
	latexLongest = 24
	latexTallest = 34 // tabular, which leaves room for a caption
)

// LaTeX writes some tables with their titles and notes. One that is too wide for a page is
// cut into blocks of columns, and one that is too long goes on in further floats.
func LaTeX(tables ...*Table) []byte {
	var floats []string
	for _, t := range tables {
		floats = append(floats, t.Shown().latexFloats()...)
	}
	const mostWaiting = 10 // floats, of the 18 that every LaTeX can hold
	text := bytes.NewBufferString(latexOpening)
	for i, float := range floats {
		if i > 0 && i%mostWaiting == 0 {
			text.WriteString("\\clearpage\n")
		}
		text.WriteString("\n\\begin{table}[htbp]\n\\centering\n" + float + "\\end{table}\n")
	}
	text.WriteString(latexClosing)
	return text.Bytes()
}

// latexFloats returns the insides of a table's floats.
func (t *Table) latexFloats() []string {
	const small = "\\footnotesize\n"
	floats := []string{small}
	if t.Title != "" {
		floats[0] = "\\caption{" + latexText(t.Title) + "}\n\\smallskip" + small
	}
	used := linesOf(t.Title, latexWidth*3/4)
	add := func(text string, lines int) {
		if used+lines > latexLines {
			floats = append(floats, small)
			used = 0
		}
		floats[len(floats)-1] += text
		used += lines
	}
	for _, block := range t.latexBlocks() {
		for from := 0; from < len(t.Rows); {
			text, rows, lines := tabular(block, from)
			add(text, lines)
			from += rows
		}
	}
	for _, note := range t.latexNotes() {
		if note != "" {
			add("{\\raggedright\\noindent "+latexText(note)+"\\par}\n", linesOf(note, latexWidth))
		}
	}
	return floats
}

// latexNotes are the words under a table: its verdict, its legend and its notes.
func (t *Table) latexNotes() []string {
	notes := []string{t.Verdict.String()}
	methods, columns := t.Legend()
	for _, term := range slices.Concat(methods, columns) {
		notes = append(notes, term.Name+": "+term.Meaning)
	}
	return append(notes, t.Notes...)
}

func linesOf(text string, width int) int {
	length := latexLength(text)
	if length <= width {
		return 1
	}
	return 1 + 4*length/(3*max(width, 1)) // a ragged line is about three quarters full
}

type latexColumn struct {
	head    string
	cells   []string
	figures bool
	width   int  // of what it holds
	wraps   bool // its cells are paragraphs
}

func newLatexColumn(head string, cells []string, figures bool) latexColumn {
	c := latexColumn{head: head, cells: cells, figures: figures}
	for _, cell := range cells {
		c.width = max(c.width, latexLength(cell))
	}
	for word := range strings.FieldsSeq(head) {
		c.width = max(c.width, min(latexLength(word), latexLongest))
	}
	c.width = max(c.width, min(latexLength(head)/3, latexLongest))
	if !figures && c.width > latexLongest {
		c.width = latexLongest
		c.wraps = true
	}
	return c
}

// latexBlocks cuts the columns into sets that fit a page's width. Each begins with the rows' names.
func (t *Table) latexBlocks() (blocks [][]latexColumn) {
	cells := func(cell func(Row) string) (all []string) {
		for _, row := range t.Rows {
			all = append(all, cell(row))
		}
		return all
	}
	names := newLatexColumn(t.RowHeading(), cells(Row.Name), false)
	var columns []latexColumn
	if slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Aside() != "" }) {
		columns = append(columns, newLatexColumn("settings", cells(Row.Aside), false))
	}
	for i, c := range t.Columns {
		columns = slices.Insert(columns, i, newLatexColumn(c.Title, cells(func(r Row) string { return c.Format(r.Figures[i]) }), true))
	}
	blocks = [][]latexColumn{{names}}
	used := names.width + latexPadding
	for i, c := range columns {
		if i > 0 && used+c.width+latexPadding > latexWidth {
			blocks = append(blocks, []latexColumn{names})
			used = names.width + latexPadding
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], c)
		used += c.width + latexPadding
	}
	return blocks
}

// tabular writes as many rows of a block as fit a page, and returns about how many lines they take.
func tabular(block []latexColumn, from int) (_ string, rows, lines int) {
	var shape strings.Builder
	var heads []string
	for _, c := range block {
		align := "l"
		if c.figures {
			align = "r"
		}
		shape.WriteString(align)
		head := latexText(c.head)
		if latexLength(c.head) > c.width {
			head = c.paragraph("b", head)
		}
		heads = append(heads, head)
		lines = max(lines, 2+linesOf(c.head, c.width))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\\begin{tabular}{%s}\n\\hline\n%s \\\\\n\\hline\n", shape.String(), strings.Join(heads, " & "))
	for row := from; row < len(block[0].cells) && (rows == 0 || lines < latexTallest); row++ {
		rows++
		var cells []string
		tallest := 1
		for _, c := range block {
			cells = append(cells, c.cell(row))
			tallest = max(tallest, linesOf(c.cells[row], c.width))
		}
		lines += tallest
		text.WriteString(strings.Join(cells, " & ") + " \\\\\n")
	}
	text.WriteString("\\hline\n\\end{tabular}\\par\\medskip\n")
	return text.String(), rows, lines
}

func (c latexColumn) cell(row int) string {
	text := c.cells[row]
	switch {
	case c.figures && text == "-":
		return "--"
	case c.figures && strings.HasPrefix(text, "-"):
		return latexText("−" + text[1:])
	case c.wraps && latexLength(text) > c.width:
		return c.paragraph("t", latexText(text))
	}
	return latexText(text)
}

// paragraph wraps some LaTeX to the column's width, aligned by its top or its bottom line.
func (c latexColumn) paragraph(line, text string) string {
	ragged := `\raggedright`
	if c.figures {
		ragged = `\raggedleft`
	}
	return fmt.Sprintf(`\parbox[%s]{%.1fem}{%s\strut{}%s\strut}`, line, float64(c.width)/2, ragged, text)
}
