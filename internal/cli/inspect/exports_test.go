package inspect

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func inspected(t *testing.T, file string) seriesSummary {
	t.Helper()
	var out strings.Builder
	if err := (&Command{File: file, JSON: true}).Run(&out); err != nil {
		t.Fatal(err)
	}
	var s seriesSummary
	if err := json.Unmarshal([]byte(out.String()), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestExportsAndCalendarsAreShown(t *testing.T) {
	for file, want := range map[string]string{
		"influx.csv":      "1m0s: 11 101 2 6",
		"kubectl-top.txt": "1m0s: 0.25 1.25 536870912 2147483648",
		"monthly.csv":     "1 month:",
		"weekdays.csv":    "1 day, Monday to Friday:",
	} {
		s := inspected(t, "../../data/series/testdata/"+file)
		got := s.Step + ":"
		for _, c := range s.Columns {
			got += fmt.Sprintf(" %.10g", c.Mean)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestDoubtsAreNoted(t *testing.T) {
	text := "time,load\n"
	for row := range 100 {
		text += fmt.Sprintf("%d,%d\n", 1_700_000_040+60*row, 50+row%7)
	}
	glitch := filepath.Join(t.TempDir(), "glitch.csv")
	if err := os.WriteFile(glitch, []byte(strings.Replace(text, "1700003040,51", "1700003040,4294967295", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{glitch: "4294967295 at 2023-11-14T23:04:00Z", "../../data/series/testdata/absent-zeros.csv": "--gaps zero|hold"} {
		if notes := strings.Join(inspected(t, file).Notes, " "); !strings.Contains(notes, want) {
			t.Errorf("%s: the notes are %q, want %q", file, notes, want)
		}
	}
}
