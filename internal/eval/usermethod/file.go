package usermethod

import (
	"fmt"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// A file has JSON values one after another, on any number of lines each, or a list of them.
type file struct {
	*Method
	*textfile.Values
	answers int
}

func newFile(m *Method) *file { return &file{Method: m, Values: textfile.NewValues(m.Name, m.Text)} }

func (f *file) answer(any) ([]byte, error) {
	if !f.More() {
		return nil, fmt.Errorf("%s ends after %d answers, and more are needed", f.Name, f.answers)
	}
	f.answers++
	return f.Next()
}

func (f *file) last() string { return f.Where() }

func (f *file) finish() error {
	if f.More() {
		_, _ = f.Next() // to find its line
		return fmt.Errorf("%s: the file goes on after the %d answers that are needed", f.Where(), f.answers)
	}
	return f.End()
}
