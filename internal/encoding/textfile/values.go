package textfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Values reads JSON values that follow one another, on any number of lines each, or a list of them.
type Values struct {
	name    string
	text    []byte
	decoder *jsontext.Decoder
	listed  bool

	offset, line int // of the last value
}

// NewValues starts on the text of a named file.
func NewValues(name string, text []byte) *Values {
	// A repeated key is for the caller to refuse, by its name.
	v := &Values{name: name, text: text, line: 1, decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))}
	v.listed = v.decoder.PeekKind() == '['
	if v.listed {
		_, _ = v.decoder.ReadToken() // the bracket that was just seen
	}
	return v
}

func (v *Values) rest() []byte { return bytes.TrimLeft(v.text[v.decoder.InputOffset():], ", \t\r\n") }

// More reports whether another value follows.
func (v *Values) More() bool {
	rest := v.rest()
	return len(rest) > 0 && (!v.listed || rest[0] != ']')
}

// Next returns the next value, which is valid until the one after.
func (v *Values) Next() ([]byte, error) {
	offset := len(v.text) - len(v.rest())
	v.line += bytes.Count(v.text[v.offset:offset], []byte("\n"))
	v.offset = offset
	text, err := v.decoder.ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: this is not valid JSON: %w", v.Where(), err)
	}
	return text, nil
}

// Where names the file, and the line on which the last value starts.
func (v *Values) Where() string { return fmt.Sprintf("%s line %d", v.name, v.line) }

// End returns an error if a list does not end where its values do.
func (v *Values) End() error {
	if v.listed && string(bytes.TrimSpace(v.rest())) != "]" {
		return fmt.Errorf("%s: the list is cut off, or more text follows it", v.name)
	}
	return nil
}

// Each calls take with every value that is left, and returns the first fault with its line.
func (v *Values) Each(take func(text []byte) error) error {
	for v.More() {
		text, err := v.Next()
		if err != nil {
			return err
		}
		if err := take(text); err != nil {
			return fmt.Errorf("%s: %w", v.Where(), err)
		}
	}
	return v.End()
}
