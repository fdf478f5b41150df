package online

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/store/journal"
)

// journalFormat is the version of a book's file.
const journalFormat = 1

// A header is the first line of a book's file.
type header struct {
	Format    int     `json:"format"`
	Task      string  `json:"task"`
	Book      string  `json:"book"`
	EarliestS float64 `json:"earliest_arrival_s"`
}

// An event is any later line. It has one of its fields.
type event[G Given, A Answer] struct {
	Hold    *Booking[G, A] `json:"hold,omitzero"`
	Release string         `json:"release,omitzero"`
}

// A bookFile is the journal of one book. A change is on the disk before its client is told of it.
type bookFile[G Given, A Answer] struct {
	*journal.File
	book   string
	events int
}

func openBookFile[G Given, A Answer](dir, book string) (*bookFile[G, A], error) {
	file, err := journal.Open(journal.Path(dir, book, "jsonl"))
	if err != nil {
		return nil, err
	}
	return &bookFile[G, A]{File: file, book: book}, nil
}

// read replays the file onto a new stream, and reports whether there is a file.
func (j *bookFile[G, A]) read(s *stream[G, A]) (found bool, _ error) {
	text, found, err := j.Read()
	if err != nil || !found {
		return found, err
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	var h header
	if err := json.Unmarshal(first, &h); err != nil {
		return true, fmt.Errorf("%s line 1: %w", j.Name(), err)
	}
	if h.Format != journalFormat || h.Task != s.rules.Task {
		return true, fmt.Errorf("%s is a book of %.40q in format %d, and this server keeps those of %q in format %d", j.Name(), h.Task, h.Format, s.rules.Task, journalFormat)
	}
	s.earliestS = h.EarliestS
	number := 1
	for line := range bytes.Lines(rest) {
		number++
		var e event[G, A]
		err := strictjson.Decode(line, &e)
		switch {
		case err != nil && !bytes.HasSuffix(line, []byte("\n")): // a crash cut it off, so its client was not answered
		case err != nil:
			return true, fmt.Errorf("%s line %d: %w", j.Name(), number, err)
		case e.Hold != nil:
			s.add(e.Hold)
		case e.Release != "":
			s.release(e.Release)
		}
	}
	return true, nil
}

// write replaces the file with a stream as it stands.
func (j *bookFile[G, A]) write(s *stream[G, A]) error {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	if err := lines.Encode(header{Format: journalFormat, Task: s.rules.Task, Book: j.book, EarliestS: s.earliestS}); err != nil {
		return err
	}
	for _, booking := range s.bookings {
		if err := lines.Encode(event[G, A]{Hold: booking}); err != nil {
			return err
		}
	}
	if err := j.Replace(text.Bytes()); err != nil {
		return err
	}
	j.events = len(s.bookings)
	return nil
}

// append records what is about to happen to a stream. It first writes the stream afresh,
// if most of the file is out of date or its end is in doubt.
func (j *bookFile[G, A]) append(s *stream[G, A], e event[G, A]) error {
	const spare = 1000 // so that a small book is not written again and again
	if !j.CanAppend() || j.events > 2*len(s.bookings)+spare {
		if err := j.write(s); err != nil {
			return err
		}
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := j.Append(append(line, '\n')); err != nil {
		return err
	}
	j.events++
	return nil
}
