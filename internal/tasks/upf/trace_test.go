package upf

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
)

// minutes returns a trace from pairs of a minute and a value.
func minutes(pairs ...int) config.File {
	text := "time,requests\n"
	for pair := range slices.Chunk(pairs, 2) {
		text += fmt.Sprintf("%d,%d\n", 1_700_000_040+60*pair[0], pair[1])
	}
	return config.File{Path: "trace.csv", Text: []byte(text)}
}

func TestTracesBecomeRates(t *testing.T) {
	plain := minutes(0, 60, 1, 120, 2, 180, 3, 240)
	for want, trace := range map[string]traceFlags{
		"[60 120] [180 240]": {File: plain, Kind: "rate"},
		"[1 2] [3 4]":        {File: plain, Kind: "count"},
		"[30 60] [90 120]":   {File: plain, Kind: "sessions"},
		"[5 10] [15 20]":     {File: plain, Kind: "count", Peak: new(20.0)},
		"[1] [2 3 4]":        {File: plain, Kind: "count", TestFrom: "1"},
		"[1.5] [3.5]":        {File: plain, Kind: "count", Options: series.Options{Interval: 2 * time.Minute}},
		// A short gap shares the increase, and a fall is a restart.
		"[1 2 2] [3 1]": {File: minutes(0, 1000, 1, 1060, 3, 1300, 4, 1480, 5, 60), Kind: "counter"},
		// An outage is missing data: neither quiet time nor a burst.
		"[1 2 3] [4 5]": {File: minutes(0, 60, 1, 120, 2, 180, 5000, 240, 5001, 300), Kind: "count"},
		"[1 2] [3]":     {File: minutes(0, 0, 1, 60, 2, 180, 5000, 9000, 5001, 9180), Kind: "counter"},
	} {
		training, test, err := trace.read(2*time.Second, hclog.NewNullLogger())
		if got := fmt.Sprint(training.Rates, test.Rates); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestBadTracesAreNamed(t *testing.T) {
	plain := minutes(0, 60, 1, 120, 2, 180)
	for want, trace := range map[string]traceFlags{
		"cannot be shorter":        {File: plain, Kind: "count", Options: series.Options{Interval: time.Second}},
		"never guessed":            {File: plain},
		`not "bytes"`:              {File: plain, Kind: "bytes"},
		"--peak must be above 0":   {File: plain, Kind: "rate", Peak: new(0.0)},
		"--test-from":              {File: plain, Kind: "rate", TestFrom: "99"},
		"cannot be negative":       {File: minutes(0, 5, 1, -1, 2, 5), Kind: "rate"},
		"not all 0":                {File: minutes(0, 0, 1, 0, 2, 0), Kind: "rate"},
		"not a cumulative counter": {File: minutes(0, 5, 1, 3, 2, 9, 3, 4, 4, 6), Kind: "counter"},
	} {
		if _, _, err := trace.read(time.Second, hclog.NewNullLogger()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
