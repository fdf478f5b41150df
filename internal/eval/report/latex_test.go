package report

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// compile runs pdflatex on a document beside tables.tex, and returns its log, which lists every letter that was set.
func compile(t *testing.T, tables []byte, document string) string {
	t.Helper()
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("no pdflatex on PATH")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tables.tex"), tables, 0o666); err != nil {
		t.Fatal(err)
	}
	latex := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", "-jobname=out", document)
	latex.Dir = dir
	failure := latex.Run()
	log, err := os.ReadFile(filepath.Join(dir, "out.log"))
	fault := regexp.MustCompile(`(?m)^(! |Overfull|Missing character|LaTeX Warning).*\n.*`).Find(log)
	if failure != nil || err != nil || fault != nil || !strings.Contains(string(log), "Output written on out.pdf") {
		t.Fatalf("%v, %v: %s", failure, err, fault)
	}
	return string(log)
}

const inPaper = `\documentclass{article}\showoutput\begin{document}Before.\input{tables.tex}After.\end{document}`

// lettersSet returns those of a log, without spaces.
func lettersSet(log string) string {
	var text strings.Builder
	for _, match := range regexp.MustCompile(`(?m)^\.+\\O\w+/\S+ (\S)$`).FindAllStringSubmatch(log, -1) {
		text.WriteString(match[1])
	}
	return text.String()
}

func TestInLaTeXNamesStayText(t *testing.T) {
	const name = `[1]*a_b&c%d#e$f^g~h"\relax{x}^^5c--<y>`
	table := &Table{Title: "title" + name, Heading: "heading" + name, Notes: []string{"note" + name, "± Zürich Łódź 北京 ≤ 5 µs\n\\par \xff"}}
	table.Columns = []Column{{Title: "column" + name, Decimals: 1, Percent: true}, {Title: "unseen", JSONOnly: true}}
	for range 2 { // the second row follows a line's end, which takes an argument in brackets
		table.Rows = append(table.Rows, Row{Method: name, Settings: "settings" + name, Figures: []Estimate{{Value: -0.125, Margin: 0.011}, Missing}})
	}
	compile(t, LaTeX(table), "tables.tex")
	set := lettersSet(compile(t, LaTeX(table), inPaper))
	for _, want := range []string{"Before.", "After.", "title" + name, "heading" + name, "column" + name, "settings" + name, "note" + name, "12.5%1.1", "[U+5317][U+4EAC]"} {
		if !strings.Contains(set, want) {
			t.Errorf("%q is not in %q", want, set)
		}
	}
	if strings.Contains(set, "unseen") {
		t.Error("a column that is only for JSON was set")
	}
}

func TestInLaTeXALargeTableFitsItsPages(t *testing.T) {
	table := &Table{Title: "Large", Notes: []string{strings.Repeat("A long note. ", 40)}}
	for i := range 11 {
		table.Columns = append(table.Columns, Column{Title: fmt.Sprint("pods at the same blocking as the policy ", i), Decimals: 2})
	}
	for i := range 100 {
		name := fmt.Sprint("row", i, strings.Repeat("WM", i%17))
		table.Rows = append(table.Rows, Row{Method: name, Figures: slices.Repeat([]Estimate{{Value: 1234.5, Margin: 6.75}}, 11)})
	}
	if set := lettersSet(compile(t, LaTeX(table), inPaper)); strings.Count(set, "1234.50") != 1100 {
		t.Errorf("%d of the 1100 figures were set", strings.Count(set, "1234.50"))
	}
}
