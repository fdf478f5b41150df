package demands

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// A matrix is the demands of one step.
type matrix struct {
	path        string
	time        time.Time
	undated     bool
	granularity string
	mbps        []float64 // by the numbers of its batch's pairs; those past its end are 0
	batch       *batch
}

// A batch is some files that one goroutine reads. It numbers the pairs as it meets them.
type batch struct {
	matrices []matrix
	skipped  []string // files that are no matrices
	pairs    []string // the names of their columns
	numbers  map[string]int
	name     []byte // of the latest pair
	latest   int    // and its number
}

func newBatch() *batch { return &batch{numbers: map[string]int{}} }

// add counts a demand. Several of one pair add up, and a node's own traffic crosses no link.
func (b *batch) add(m *matrix, source, target []byte, value float64) {
	if string(source) == string(target) {
		return
	}
	b.name = append(append(append(b.name[:0], source...), arrow...), target...)
	b.latest++ // files list their pairs in one order, so this seldom needs the map
	if b.latest >= len(b.pairs) || b.pairs[b.latest] != string(b.name) {
		number, known := b.numbers[string(b.name)]
		if !known {
			number = len(b.pairs)
			b.pairs = append(b.pairs, string(b.name))
			b.numbers[b.pairs[number]] = number
		}
		b.latest = number
	}
	if b.latest >= len(m.mbps) {
		m.mbps = append(m.mbps, make([]float64, len(b.pairs)-len(m.mbps))...)
	}
	m.mbps[b.latest] += value
	m.batch = b
}

func (b *batch) readFile(path string) error {
	if isArchive(path) { // which has been unpacked beside it
		b.skipped = append(b.skipped, path)
		return nil
	}
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, textfile.ErrEmpty) && !errors.Is(err, textfile.ErrNotText) {
		return err
	}
	if errors.Is(err, textfile.ErrNotText) && matrixName.MatchString(path) {
		return err
	}
	return b.read(path, text)
}

// read passes over a file that is blank, or that is no matrix and is not named like one.
func (b *batch) read(path string, text []byte) error {
	switch {
	case isSNDlib(text):
		return b.readSNDlib(path, text)
	case isAbilene(text):
		return b.readAbilene(path, text)
	case matrixName.MatchString(path) && len(bytes.TrimSpace(text)) > 0:
		return fmt.Errorf("%s is named like a demand matrix, and is not in SNDlib's native or XML format", path)
	}
	b.skipped = append(b.skipped, path)
	return nil
}

var (
	timeInName = regexp.MustCompile(`\d{8}-\d{4}`)
	matrixName = regexp.MustCompile(`\d{8}-\d{4}\.(txt|xml)(\.gz)?$`)
)

// timeLayouts are those of meta/time, for steps of minutes, of days and of months.
var timeLayouts = []string{"20060102-1504", "20060102", "200601"}

func (b *batch) readSNDlib(path string, text []byte) error {
	m := matrix{path: path}
	head, err := scan(path, text, func(source, target []byte, value float64) { b.add(&m, source, target, value) })
	if err != nil {
		return err
	}
	if head.hasLinks && !timeInName.MatchString(head.time) { // the network, whose demands are for no one step
		b.skipped = append(b.skipped, path)
		return nil
	}
	unit, err := head.unitMbps()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i := range m.mbps {
		m.mbps[i] *= unit
	}
	m.granularity = strings.ToLower(head.granularity)
	written := head.time
	if written == "" {
		written = timeInName.FindString(filepath.Base(path))
	}
	for _, layout := range timeLayouts {
		if m.time, err = time.Parse(layout, written); err == nil {
			b.matrices = append(b.matrices, m)
			return nil
		}
	}
	return fmt.Errorf("%s: the time in its meta section is %.40q, and must be like 20040301-0005", path, written)
}
