package rival

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/troupe/troupe/internal/input"
)

// A file has JSON values one after another, on any number of lines each, or a list of them.
type file struct {
	*Rival
	decoder *jsontext.Decoder
	listed  bool
	offset  int // of the last answer
	answers int
}

func newFile(r *Rival) *file {
	f := &file{Rival: r, decoder: jsontext.NewDecoder(bytes.NewBuffer(r.Text), jsontext.AllowDuplicateNames(true))} // which is refused later, by name
	if f.listed = f.decoder.PeekKind() == '['; f.listed {
		_, _ = f.decoder.ReadToken() // the bracket that was just seen
	}
	return f
}

func (f *file) rest() []byte { return bytes.TrimLeft(f.Text[f.decoder.InputOffset():], ", \t\r\n") }

func (f *file) more() bool {
	rest := f.rest()
	return len(rest) > 0 && (!f.listed || rest[0] != ']')
}

func (f *file) answer(any) ([]byte, error) {
	if !f.more() {
		return nil, fmt.Errorf("%s ends after %d answers, and more are needed", f.Name, f.answers)
	}
	f.offset, f.answers = len(f.Text)-len(f.rest()), f.answers+1
	text, err := f.decoder.ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("%s: this is not valid JSON: %w", f.last(), syntax.Err)
	}
	return text, err
}

func (f *file) last() string {
	line, _ := input.Position(f.Text, f.offset)
	return fmt.Sprintf("%s line %d", f.Name, line)
}

func (f *file) finish() error {
	if f.offset = len(f.Text) - len(f.rest()); f.more() {
		return fmt.Errorf("%s: the file goes on after the %d answers that are needed", f.last(), f.answers)
	}
	if f.listed && string(bytes.TrimSpace(f.rest())) != "]" {
		return fmt.Errorf("%s: the list of answers is cut off, or more text follows it", f.Name)
	}
	return nil
}
