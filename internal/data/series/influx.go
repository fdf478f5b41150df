package series

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// InfluxDB answers a Flux query with tables, one for each series. Each run of tables
// with the same columns has a header, and above it perhaps the annotations #group,
// #datatype and #default. The first column is for those, and is otherwise empty.

// fluxHeader finds such a header, and the separator that it has.
var fluxHeader = pattern(`(?m)^(?:""|) *[,;\t]? *"?result"? *([,;\t]) *"?table"? *[,;\t]`)

// fluxSeparator returns the separator of InfluxDB's CSV, or 0 for any other text.
func fluxSeparator(data []byte) rune {
	start := data[:min(len(data), 1<<16)]
	if !bytes.Contains(start, []byte("_time")) {
		return 0
	}
	match := fluxHeader().FindSubmatch(start)
	if match == nil {
		return 0
	}
	return rune(match[1][0])
}

// A fluxSchema is a header with its annotations, each of which has a cell for each column.
type fluxSchema struct {
	names, group, datatype, defaults []string
	places                           []int // of the columns in the joined table
}

// A fluxJoin makes one table of them all, with every column that any has.
type fluxJoin struct {
	table   *Table
	names   []string
	tags    []string // the columns that say which series a row belongs to
	rows    bytes.Buffer
	textual int // rows left out
}

// joinFlux returns InfluxDB's tables as one, with commas, and with each row on the
// line that it had. It also returns the names of the tags.
func joinFlux(t *Table, data []byte, separator rune) (joined []byte, tags []string, err error) {
	j := &fluxJoin{table: t}
	var schema, next fluxSchema
	var headerLine, lastLine int
	out := csv.NewWriter(&j.rows)
	var cells []string
	for r := range records(data, separator) {
		switch {
		case r.cells[0] == "#group":
			next.group = slices.Clone(r.cells)
		case r.cells[0] == "#datatype":
			next.datatype = slices.Clone(r.cells)
		case r.cells[0] == "#default":
			next.defaults = slices.Clone(r.cells)
		case isFluxHeader(r.cells):
			schema = next
			next = fluxSchema{}
			schema.names = trimEmpty(slices.Clone(r.cells))
			if err := j.add(&schema); err != nil {
				return nil, nil, err
			}
			if headerLine == 0 {
				headerLine = r.line
				lastLine = r.line
			}
		case schema.names == nil || r.comment():
		case schema.isError():
			return nil, nil, fmt.Errorf("%s line %d: InfluxDB's answer ends in an error: %s", t.Name, r.line, quote(schema.cell(r, "error")))
		case len(r.cells) < len(schema.names) || len(trimEmpty(r.cells)) > len(schema.names):
			if len(r.cells) < len(schema.names) && r.line > bytes.Count(bytes.TrimRight(data, "\n"), []byte("\n")) {
				t.notef("Skipped the last line, which is cut off.")
				continue
			}
			return nil, nil, fmt.Errorf("%s line %d: the row has %s, but its table has %s", t.Name, r.line, count(len(r.cells), "cell"), count(len(schema.names), "column"))
		case schema.holdsText(r):
			j.textual++
		default:
			out.Flush()
			j.rows.WriteString(strings.Repeat("\n", r.line-lastLine-1))
			lastLine = r.line
			cells = j.spread(cells, &schema, r)
			_ = out.Write(cells) // to a buffer
		}
	}
	out.Flush()
	if j.textual > 0 {
		t.notef("Left out %s whose value is text, or true or false.", count(j.textual, "row"))
	}
	header := bytes.NewBufferString(strings.Repeat("\n", max(headerLine-1, 0)))
	_ = csv.NewWriter(header).WriteAll([][]string{j.names})
	return append(header.Bytes(), j.rows.Bytes()...), j.tags, nil
}

// fluxLayout is the layout of what joinFlux returns.
func fluxLayout(joined []byte) layout {
	l := layout{shortRows: true}
	for r := range records(joined, ',') {
		if l.header.cells != nil {
			l.first = r.line
			break
		}
		l.header = record{cells: slices.Clone(r.cells), line: r.line}
		l.width = len(r.cells)
		l.above = r.line - 1
	}
	return l
}

func isFluxHeader(cells []string) bool {
	if cells[0] == "" {
		cells = cells[1:]
	}
	return len(cells) >= 2 && (cells[0] == "result" && cells[1] == "table" || cells[0] == "error" && cells[1] == "reference")
}

func (s *fluxSchema) isError() bool { return !slices.Contains(s.names, "table") }

func (s *fluxSchema) cell(r record, name string) string {
	return cellAt(r.cells, slices.Index(s.names, name))
}

// cellAt is empty where there is no such cell.
func cellAt(cells []string, c int) string {
	if c < 0 || c >= len(cells) {
		return ""
	}
	return cells[c]
}

// holdsText reports whether a row belongs to a field that is no measurement. Without
// annotations, a value that starts with a digit and is no number is left to be reported.
func (s *fluxSchema) holdsText(r record) bool {
	c := slices.Index(s.names, "_value")
	if datatype := cellAt(s.datatype, c); datatype != "" {
		return datatype == "string" || datatype == "boolean"
	}
	value := cellAt(r.cells, c)
	return !missing(value) && !isDigit(value[0]) && !isNumber(value)
}

// add gives each of a schema's columns its place.
func (j *fluxJoin) add(s *fluxSchema) error {
	hasValue := slices.Contains(s.names, "_value")
	for c, name := range s.names {
		place := slices.Index(j.names, name)
		if place < 0 && !s.isError() {
			place = len(j.names)
			j.names = append(j.names, name)
		}
		s.places = append(s.places, place)
		builtIn := slices.Contains([]string{"", "table", "_start", "_stop", "_time", "_value"}, name)
		grouped := cellAt(s.group, c) == "true" || name == "result"
		if !builtIn && (grouped || hasValue && (s.group == nil || cellAt(s.datatype, c) == "string")) && !slices.Contains(j.tags, name) {
			j.tags = append(j.tags, name)
		}
	}
	if len(j.names) > maxFluxColumns {
		return j.table.errorf("InfluxDB's tables have more columns than the limit of %d", maxFluxColumns)
	}
	return nil
}

const maxFluxColumns = 1000

// spread returns a row's cells in their places, with the defaults for empty ones. The
// row is short of the columns that only later tables have.
func (j *fluxJoin) spread(dst []string, s *fluxSchema, r record) []string {
	dst = slices.Grow(dst[:0], len(j.names))[:len(j.names)]
	clear(dst)
	for c, place := range s.places {
		if s.names[c] != "" {
			dst[place] = cmp.Or(r.cells[c], cellAt(s.defaults, c))
		}
	}
	return dst
}
