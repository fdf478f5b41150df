package series

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe/internal/base/suggest"
)

func (t *Table) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", t.Name, fmt.Sprintf(format, args...))
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// when names step i in a message.
func (t *Table) when(i int) string {
	if t.Start.IsZero() {
		return fmt.Sprintf("row %d", i)
	}
	return t.Time(i).Format(time.RFC3339)
}

// quote makes a user's text short and safe for a terminal.
func quote(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		text = short + "…"
	}
	return strconv.Quote(text)
}

// list quotes the first few names.
func list(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// unknown says that a flag names no column, and what it might have named.
func (t *Table) unknown(flag, name string, known []string) error {
	if near, ok := suggest.Closest(name, known); ok {
		return t.errorf("%s names %s, which is not there; did you mean %s?", flag, quote(name), quote(near))
	}
	return t.errorf("%s names %s, which is not there; the choices are %s", flag, quote(name), list(known))
}

// tidy puts a name on one line, with single spaces and no control characters.
func tidy(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff'
	}), " ")
}

// A namer hands out names that differ by more than letter case.
type namer map[string]int

func (n namer) unique(name string) string {
	key := strings.ToLower(name)
	n[key]++
	if n[key] == 1 {
		return name
	}
	return n.unique(fmt.Sprintf("%s (%d)", name, n[key]))
}
