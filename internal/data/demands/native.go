package demands

import (
	"bytes"
	"regexp"
)

// words splits SNDlib's native format into brackets and words, without copying them,
// since a published set has millions. A # starts a comment.
type words struct {
	text       []byte
	start, end int // of the latest
}

// next returns nothing at the end of the text.
func (w *words) next() []byte {
	text := w.text
	i := w.end
	for i < len(text) && (text[i] <= ' ' || text[i] == '#') {
		if text[i] == '#' {
			i += lineLength(text[i:])
		} else {
			i++
		}
	}
	w.start = i
	for i < len(text) && text[i] > ' ' && text[i] != '(' && text[i] != ')' {
		i++
	}
	if i == w.start && i < len(text) { // a bracket
		i++
	}
	w.end = i
	return text[w.start:i]
}

func lineLength(text []byte) int {
	for i, c := range text {
		if c == '\n' || c == '\r' {
			return i
		}
	}
	return len(text)
}

func is(word []byte, bracket byte) bool { return len(word) == 1 && word[0] == bracket }

// section reads up to the bracket that closes the one just read, and returns how many words that took.
func (w *words) section() (count int, _ error) {
	for depth := 1; ; count++ {
		word := w.next()
		switch {
		case len(word) == 0:
			return 0, errCutOff
		case is(word, '('):
			depth++
		case is(word, ')'):
			depth--
		}
		if depth == 0 {
			return count, nil
		}
	}
}

var metaEntry = regexp.MustCompile(`(?im)(?:^|\r)[ \t]*(time|granularity|unit)[ \t]*=[ \t]*([^\s)]*)`)

func scanNative(text []byte, visit visitor) (head header, err error) {
	w := &words{text: text}
	var name []byte
	var complete bool
	for word := w.next(); len(word) > 0; word = w.next() {
		if !is(word, '(') {
			name = word
			continue
		}
		from := w.end
		var count int
		if bytes.EqualFold(name, []byte("DEMANDS")) {
			complete = true
			err = w.demands(visit)
		} else {
			count, err = w.section()
		}
		switch {
		case err != nil:
			return head, err
		case bytes.EqualFold(name, []byte("LINKS")):
			head.hasLinks = count > 0
		case bytes.EqualFold(name, []byte("META")):
			for _, entry := range metaEntry.FindAllSubmatch(text[from:w.start], -1) {
				head.set(entry[1], entry[2])
			}
		}
	}
	if !complete && !head.hasLinks && head.time == "" {
		return head, errCutOff
	}
	return head, nil
}

// demands reads the lines of their section: id ( source target ) routingUnit value maxPathLength
func (w *words) demands(visit visitor) error {
	const opening, source, target, closing, value, length = 1, 2, 3, 4, 6, 8
	for {
		var line [length][]byte
		var offset int
		for i := range line {
			line[i] = w.next()
			switch {
			case len(line[i]) == 0:
				return errCutOff
			case i == 0 && is(line[i], ')'):
				return nil
			case is(line[i], '(') != (i == opening), is(line[i], ')') != (i == closing):
				return errorAt(w.start, "expected a demand such as \"a_b ( a b ) 1 2.5 UNLIMITED\", and found %.40q", string(line[i]))
			case i == value:
				offset = w.start
			}
		}
		amount, err := parseValue(line[value], offset)
		if err != nil {
			return err
		}
		visit(line[source], line[target], amount)
	}
}
