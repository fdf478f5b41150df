package child

import (
	"bufio"
	"bytes"
)

// Watch returns a function that reports whether more has already been printed than
// the line that Ask last returned. It must be called before the first Ask.
func (p *Process) Watch() (surplus func() bool) {
	var more bool
	p.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		more = line != nil && len(bytes.TrimSpace(data[n:])) > 0
		return n, line, err
	})
	return func() bool { return more }
}

// Surplus ends the program's input, and returns any line that no Ask has taken.
func (p *Process) Surplus() []byte {
	_ = p.in.Close()
	line, _ := p.Ask(nil, grace) // that it ends instead is no fault
	return line
}
