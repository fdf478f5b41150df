package demands

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// The limits are those of a series, as which a set must be read again.
const (
	maxFigures = 50_000_000 // matrices × pairs
	maxBytes   = 256 << 20
)

// batchSize is how many files one goroutine reads at a time, or how many rows it writes.
const batchSize = 128

// An Input is the text of a series.
type Input struct {
	Text     []byte
	Matrices int      // that were put together to make it; 0 if it is a file as it stood
	Notes    []string // on how they were read
}

// Read returns a folder, a pattern or an archive of matrices, or a file of Abilene's, as CSV. That has a time and a column
// of Mbit/s for each pair, named as "a>b". A pair that a matrix leaves out is 0, and a
// matrix that has no traffic at all is a row of empty cells, since nothing was measured.
// Any other file is returned as textfile.Read gives it.
func Read(path string) (Input, error) {
	if namesSeveral(path) {
		files, err := list(path)
		if err != nil {
			return Input{}, err
		}
		return ReadFiles(path, files)
	}
	if isArchive(path) {
		return readArchive(path)
	}
	text, err := textfile.Read(path)
	if err != nil || !isAbilene(text) {
		return Input{Text: text}, err
	}
	b := newBatch()
	if err := b.readAbilene(textfile.Name(path), text); err != nil {
		return Input{}, err
	}
	return join(textfile.Name(path), []*batch{b})
}

// ReadFiles is Read for the files that a shell made of a pattern. Messages call them by one name.
func ReadFiles(name string, files []string) (Input, error) {
	// Matrices without dates go by their files' names, of which the shorter come first, so that 2 is before 10.
	files = slices.SortedFunc(slices.Values(files), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	groups := slices.Collect(slices.Chunk(files, min(batchSize, len(files)/parallel.Cores()+1)))
	batches := make([]*batch, len(groups))
	errs := make([]error, len(groups))
	var failed atomic.Bool // batches start in order, so the first error is always found
	parallel.For(len(groups), func(i int) {
		if failed.Load() {
			return
		}
		batches[i] = newBatch()
		for _, file := range groups[i] {
			errs[i] = cmp.Or(batches[i].readFile(file), checkSize(name, len(files), len(batches[i].pairs)))
			if errs[i] != nil {
				failed.Store(true)
				return
			}
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Input{}, err
	}
	return join(name, batches)
}

func checkSize(name string, matrices, pairs int) error {
	if matrices*pairs > maxFigures {
		return fmt.Errorf("%s: %d matrices of %d pairs are past the limit of %d figures: give a pattern that matches fewer", name, matrices, pairs, maxFigures)
	}
	return nil
}

// A set is the matrices of all the batches.
type set struct {
	name     string
	matrices []matrix
	pairs    []string
	columns  map[*batch][]int // of each batch's pairs
	notes    []string
}

func join(name string, batches []*batch) (Input, error) {
	s := &set{name: name}
	var skipped []string
	for _, b := range batches {
		s.matrices = append(s.matrices, b.matrices...)
		skipped = append(skipped, b.skipped...)
	}
	if len(s.matrices) == 0 {
		return Input{}, fmt.Errorf("%s has no demand matrices, in SNDlib's formats or Abilene's: name an archive itself, or the one file of a series", name)
	}
	s.number(batches)
	if len(s.pairs) == 0 {
		return Input{}, fmt.Errorf("%s: no matrix has any traffic between two nodes", name)
	}
	if err := checkSize(name, len(s.matrices), len(s.pairs)); err != nil {
		return Input{}, err
	}
	if skipped != nil {
		s.notef("Passed over files that are no demand matrices: %d (first: %s).", len(skipped), skipped[0])
	}
	if err := s.order(); err != nil {
		return Input{}, err
	}
	if empty := slices.DeleteFunc(slices.Clone(s.matrices), matrix.measured); len(empty) > 0 {
		s.notef("Matrices without any traffic, which count as missing steps: %d (first: %s).", len(empty), empty[0].path)
	}
	text := s.csv()
	if len(text) > maxBytes {
		return Input{}, fmt.Errorf("%s: as one series its matrices take more than the limit of %d MiB: give a pattern that matches fewer", name, maxBytes>>20)
	}
	return Input{Text: text, Matrices: len(s.matrices), Notes: s.notes}, nil
}

func (s *set) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (m matrix) measured() bool {
	return slices.ContainsFunc(m.mbps, func(mbps float64) bool { return mbps > 0 })
}

// number gives a column to each pair that ever has traffic, in the order of their names.
func (s *set) number(batches []*batch) {
	columns := map[string]int{}
	for _, b := range batches {
		used := make([]bool, len(b.pairs))
		for _, m := range b.matrices {
			for pair, mbps := range m.mbps {
				used[pair] = used[pair] || mbps > 0
			}
		}
		for pair, name := range b.pairs {
			if used[pair] {
				columns[name] = 0
			}
		}
	}
	s.pairs = slices.Sorted(maps.Keys(columns))
	for column, name := range s.pairs {
		columns[name] = column
	}
	s.columns = map[*batch][]int{}
	for _, b := range batches {
		for _, name := range b.pairs {
			s.columns[b] = append(s.columns[b], columns[name])
		}
	}
}

// row returns a matrix's figure for each column.
func (s *set) row(m matrix) []float64 {
	row := make([]float64, len(s.pairs))
	columns := s.columns[m.batch]
	for pair, mbps := range m.mbps {
		if mbps > 0 {
			row[columns[pair]] = mbps
		}
	}
	return row
}

// order sorts the matrices by time, and keeps one of any that are given twice, as in both formats.
func (s *set) order() error {
	first := s.matrices[0]
	for i, m := range s.matrices {
		if m.undated != first.undated || m.granularity != first.granularity && m.granularity != "" && first.granularity != "" {
			return fmt.Errorf("%s and %s belong to sets with different steps or formats: name one set", first.path, m.path)
		}
		if m.undated {
			s.matrices[i].time = time.Unix(0, 0).UTC().Add(time.Duration(i) * abileneStep)
		}
	}
	if first.undated {
		s.notef("Abilene's matrices have no dates, so they are taken to follow each other every five minutes from 1970-01-01.")
	}
	slices.SortStableFunc(s.matrices, func(a, b matrix) int { return a.time.Compare(b.time) })
	kept := s.matrices[:1]
	for _, m := range s.matrices[1:] {
		before := kept[len(kept)-1]
		if !m.time.Equal(before.time) {
			kept = append(kept, m)
		} else if !slices.Equal(s.row(m), s.row(before)) {
			return fmt.Errorf("%s and %s have the same time and different demands: keep one", before.path, m.path)
		}
	}
	if repeats := len(s.matrices) - len(kept); repeats > 0 {
		s.notef("Matrices that were given twice, and count once: %d.", repeats)
	}
	s.matrices = kept
	return nil
}

func (s *set) csv() []byte {
	var header bytes.Buffer
	_ = csv.NewWriter(&header).WriteAll([][]string{slices.Concat([]string{"time"}, s.pairs)}) // a buffer does not fail
	parts := parallel.Map(slices.Collect(slices.Chunk(s.matrices, batchSize)), func(matrices []matrix) (text []byte) {
		for _, m := range matrices {
			text = m.time.AppendFormat(text, time.RFC3339)
			measured := m.measured()
			for _, mbps := range s.row(m) {
				text = append(text, ',')
				if measured {
					text = strconv.AppendFloat(text, mbps, 'f', -1, 64)
				}
			}
			text = append(text, '\n')
		}
		return text
	})
	return bytes.Join(slices.Insert(parts, 0, header.Bytes()), nil)
}
