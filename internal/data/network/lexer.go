package network

import (
	"bytes"
	"strings"
)

// lexer splits the two bracketed text formats, GML and SNDlib native, into
// brackets, words and quoted strings. A # starts a comment. The first error
// stays in err and ends all loops, so callers check once.
type lexer struct {
	data             []byte
	opening, closing string
	quotes           bool // whether " starts a string

	token  string // the current token: blank at the end of the file or after an error
	offset int    // where it starts
	end    int
	depth  int
	err    error
}

func newLexer(data []byte, opening, closing string, quotes bool) *lexer {
	l := &lexer{data: data, opening: opening, closing: closing, quotes: quotes}
	l.next()
	return l
}

// fail records err, if it is the first.
func (l *lexer) fail(err error) {
	if l.err == nil && err != nil {
		l.err = err
		l.token = ""
	}
}

// next returns the current token and moves to the one after it.
func (l *lexer) next() string {
	if l.err != nil {
		return ""
	}
	token := l.token
	rest := bytes.TrimLeft(l.data[l.end:], blanks)
	for len(rest) > 0 && rest[0] == '#' {
		rest = bytes.TrimLeftFunc(rest, func(c rune) bool { return c != '\n' && c != '\r' })
		rest = bytes.TrimLeft(rest, blanks)
	}
	l.offset = len(l.data) - len(rest)
	length := l.measure(rest)
	l.token = string(rest[:length])
	l.end = l.offset + length
	switch {
	case l.token == l.opening:
		l.depth++
		if l.depth > maxDepth {
			l.fail(errTooDeep(l.offset))
		}
	case l.token == l.closing:
		l.depth--
	case len(rest) == 0 && l.depth > 0:
		l.fail(errCutOff(l.data))
	case len(rest) > 0 && length == 0:
		l.fail(errorAt(l.offset, "this quotation mark is never closed"))
	}
	return token
}

const blanks = " \t\r\n"

// measure returns the length of the token that text starts with.
func (l *lexer) measure(text []byte) int {
	for i, c := range text {
		switch {
		case c == l.opening[0] || c == l.closing[0]:
			return max(i, 1)
		case c <= ' ' && strings.IndexByte(blanks, c) >= 0, l.quotes && c == '"' && i > 0:
			return i
		case l.quotes && c == '"':
			if inside := bytes.IndexByte(text[1:], '"'); inside >= 0 {
				return inside + 2
			}
			return 0
		}
	}
	return len(text)
}

// expected fails at the current token.
func (l *lexer) expected(what string) {
	if l.token == "" {
		l.fail(errCutOff(l.data))
	}
	l.fail(errorAt(l.offset, "expected %s, found %.40q", what, l.token))
}

// word consumes a token that is not a bracket. what names it for an error.
func (l *lexer) word(what string) string {
	if l.token == "" || l.token == l.opening || l.token == l.closing {
		l.expected(what)
	}
	return l.next()
}

func (l *lexer) bracket(want string) {
	if l.token != want {
		l.expected(`"` + want + `"`)
	}
	l.next()
}

// list consumes a pair of brackets, and calls item until it has consumed all between them.
func (l *lexer) list(item func()) {
	l.bracket(l.opening)
	for l.token != l.closing && l.token != "" {
		item()
	}
	l.bracket(l.closing)
}

// skip consumes a word or a whole list.
func (l *lexer) skip() {
	if l.token == l.opening {
		l.list(l.skip)
	} else {
		l.word("a value")
	}
}
