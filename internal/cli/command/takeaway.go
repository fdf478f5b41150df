package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
)

// takeawayFlags are how "policy eval" and "policy report" give results for a paper or a spreadsheet.
type takeawayFlags struct {
	Table   string `placeholder:"NAME" help:"With csv or latex, only this table: results, details or breakdown, as --json names them. Default: results for csv, and all for latex."`
	Figures string `placeholder:"DIR" help:"Also write each figure in this folder, as an SVG file, with each chart's values as CSV."`
}

// The formats that both commands have.
const (
	asCSV   = "csv"
	asLaTeX = "latex"
)

// tableNames are those of a table, its details and theirs.
var tableNames = []string{"results", "details", "breakdown"}

// check refuses what would otherwise fail, or be ignored, after the work.
func (f *takeawayFlags) check(format string) error {
	switch {
	case f.Table != "" && !slices.Contains(tableNames, f.Table):
		return fmt.Errorf("--table must be results, details or breakdown, and not %q", f.Table)
	case f.Table != "" && format != asCSV && format != asLaTeX:
		return errors.New("--table needs --format csv or --format latex")
	case f.Figures == "":
		return nil
	}
	if info, err := os.Stat(f.Figures); err == nil && !info.IsDir() {
		return fmt.Errorf("--figures takes a folder, and %s is a file", f.Figures)
	}
	return nil
}

// tables writes the closing tables of some runs as CSV or LaTeX. With several, LaTeX begins with their summary.
func (f *takeawayFlags) tables(format string, runs []*page.Run) ([]byte, error) {
	var chosen []report.NamedTable
	for _, run := range runs {
		if run.Results == nil {
			return nil, fmt.Errorf("%s has not finished, so it has no table", run.Name)
		}
		before := len(chosen)
		table := run.Results.Table
		for i := 0; table != nil && i < len(tableNames); i++ {
			if f.Table == tableNames[i] || f.Table == "" && (i == 0 || format == asLaTeX) {
				chosen = append(chosen, report.NamedTable{Run: run.Name, Table: table})
			}
			table = table.Details
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("%s has no table of %s", run.Name, f.Table)
		}
	}
	if format == asCSV {
		return report.CSV(chosen...), nil
	}
	var tables []*report.Table
	if len(runs) > 1 && f.Table == "" {
		tables = append(tables, page.Models(runs))
	}
	for _, named := range chosen {
		table := *named.Table
		if len(runs) > 1 {
			table.Title = named.Run + ": " + table.Title
		}
		tables = append(tables, &table)
	}
	return report.LaTeX(tables...), nil
}

// writeFigures writes none if any would replace a file of the user's.
func (f *takeawayFlags) writeFigures(figures []page.Figure) error {
	files := map[string][]byte{}
	for _, figure := range figures {
		svg, err := page.SVG(figure)
		if err != nil {
			return err
		}
		path := filepath.Join(f.Figures, figure.Name)
		files[path+".svg"] = svg
		if chart := figure.Chart(); chart != nil {
			files[path+".csv"] = chart.CSV()
		}
	}
	if err := os.MkdirAll(f.Figures, 0o777); err != nil {
		return err
	}
	for path, contents := range files {
		if err := replaceable(path, "--figures", sameFirstLine(contents)); err != nil {
			return err
		}
	}
	for path, contents := range files {
		if err := atomicfile.Write(path, contents, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// sameFirstLine knows an earlier SVG, LaTeX or CSV file by the signature or the header that it shares with a new one.
func sameFirstLine(contents []byte) func(start []byte) bool {
	line, _, _ := bytes.Cut(contents, []byte("\n"))
	return func(start []byte) bool {
		earlier, _, _ := bytes.Cut(start, []byte("\n"))
		return bytes.Equal(earlier, line)
	}
}

// replaceable returns an error if writing the file that a flag names would lose anything but an earlier report.
func replaceable(path, flag string, isEarlier func(start []byte) bool) error {
	const longestStart = 1 << 16
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		start, err := io.ReadAll(io.LimitReader(file, longestStart))
		if err != nil || len(start) == 0 || isEarlier(start) {
			return err
		}
	}
	return fmt.Errorf("%s exists, and is not a report of this kind: choose another %s", path, flag)
}
