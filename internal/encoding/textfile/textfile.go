// Package textfile turns a user's file into UTF-8 text, which is CSV if the file is
// Parquet or a workbook. It knows nothing of the formats that the text may hold.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/troupe/troupe/internal/encoding/tabular"
)

// maxBytes is the most that Read accepts, counted after unpacking.
const maxBytes = 256 << 20

// These are within the errors for a file that is blank, and for one that is binary.
var (
	ErrEmpty   = errors.New("the file is empty")
	ErrNotText = errors.New("this is not a text file; save a workbook as .xlsx without a password or as CSV, unpack an archive, and save text as UTF-8")
)

// Read returns the text of the file at path, or of standard input for "-",
// unpacked if it is gzip, as UTF-8 without a byte-order mark. The file may
// be UTF-8, UTF-16 with a mark, or Windows-1252, which covers ISO-8859-1. It may
// also be Parquet or a workbook, whose path may name a sheet: see [Split]. Read
// refuses one that is missing, a folder, blank, otherwise binary or larger than
// 256 MiB, with an error that names it.
func Read(path string) ([]byte, error) {
	text, err := read(path, maxBytes)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the name is given once, below
		}
		return nil, fmt.Errorf("%s: %w", Name(path), err)
	}
	return text, nil
}

func read(path string, limit int) ([]byte, error) {
	path, sheet := Split(path)
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.New("this is a folder; name a file in it")
	}
	raw, err := unpack(file, limit)
	if err != nil {
		return nil, err
	}
	text, err := toText(raw, sheet, limit)
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(text)) == 0:
		return nil, ErrEmpty
	case bytes.IndexByte(text, 0) >= 0:
		return nil, ErrNotText
	}
	return text, nil
}

// Split parts a path such as load.xlsx#North into that of the file and the name of a
// sheet, which is empty if there is none.
func Split(path string) (file, sheet string) {
	if parts := sheetPath.FindStringSubmatch(path); parts != nil {
		return parts[1], parts[2]
	}
	return path, ""
}

var sheetPath = regexp.MustCompile(`(?i)^(.*\.xls[xm])#([^/\\]+)$`)

// TextPath returns what a file would be called if it were saved as the text that Read returns.
func TextPath(path string) string {
	path, sheet := Split(path)
	path = strings.TrimSuffix(path, ".gz")
	extension := filepath.Ext(path)
	if !slices.Contains([]string{".parquet", ".pq", ".xlsx", ".xlsm"}, strings.ToLower(extension)) {
		return path
	}
	stem := strings.TrimSuffix(path, extension)
	if sheet != "" {
		stem += "-" + sheet
	}
	return stem + ".csv"
}

// toText tells the formats apart by their content.
func toText(raw []byte, sheet string, limit int) ([]byte, error) {
	switch {
	case tabular.IsWorkbook(raw):
		return tabular.Workbook(raw, sheet, limit)
	case sheet != "":
		return nil, errors.New("a sheet is named, but this is not a workbook")
	case tabular.IsParquet(raw):
		return tabular.Parquet(raw, limit)
	}
	return Decode(raw)
}

// Decode returns raw as UTF-8. The library judges by 1 KiB, so it is shown the
// text from where the encodings start to differ.
func Decode(raw []byte) ([]byte, error) {
	if utf8.Valid(raw) { // as most files are, and decoding would only copy it
		return bytes.TrimPrefix(raw, []byte("\uFEFF")), nil
	}
	_, name, _ := charset.DetermineEncoding(bytes.TrimLeftFunc(raw, func(r rune) bool { return r < utf8.RuneSelf }), "")
	encoding, _ := charset.Lookup(name)
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), raw)
	return text, err
}

// unpack reads r to its end, through gzip if it starts as gzip does.
func unpack(r io.Reader, limit int) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("the gzip data is damaged: %w", err)
		}
	}
	// The blocks are joined only once they are known to fit, so that refusing
	// a file takes no more memory than the limit.
	var blocks [][]byte
	for total := 0; total <= limit; {
		block := bytes.NewBuffer(make([]byte, 0, min(total, 8<<20)+32<<10))
		n, err := block.ReadFrom(io.LimitReader(r, int64(block.Cap()-bytes.MinRead)))
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the gzip data is cut off; copy the file again")
		case err != nil:
			return nil, err
		case n == 0:
			return bytes.Join(blocks, nil), nil
		}
		blocks = append(blocks, block.Bytes())
		total += int(n)
	}
	return nil, fmt.Errorf("the file holds more than the limit of %d MiB", limit>>20)
}

// Name is what messages call the file at path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// Position returns the line and the column, both from 1, of a byte offset in
// data. Columns count characters. An offset outside data means its nearer end.
func Position(data []byte, offset int) (line, column int) {
	before := data[:min(max(offset, 0), len(data))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte{'\n'}) + 1, utf8.RuneCount(before[lineStart:]) + 1
}
