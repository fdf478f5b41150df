package learner

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// metricsFile has a line of JSON for each round, in a job's folder.
const metricsFile = "metrics.jsonl"

// A Line is one round in the record.
type Line struct {
	Round   int
	Seconds float64 // of training, by its end
	Actors  int
	Metrics []Metric // the method's, by name, without those of single clients
}

// ofOneClient reports whether a metric is one such as "rows:north", of which there may be thousands.
func ofOneClient(name string) bool { return strings.Contains(name, ":") }

// ReadLines reads a job's record from an offset, and returns the offset at which to
// go on once it has grown. It passes over a line that is damaged, and stops before one that is unfinished.
func ReadLines(dir string, offset int64, take func(Line)) (int64, error) {
	file, err := os.Open(filepath.Join(dir, metricsFile))
	if err != nil {
		return offset, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	fields := map[string]json.RawMessage{}
	for lines := bufio.NewReader(file); ; clear(fields) {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && !json.Valid(text) {
			return offset, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return offset, err
		}
		offset += int64(len(text))
		if json.Unmarshal(text, &fields) != nil || fields["round"] == nil {
			continue
		}
		var line Line
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			value, err := json.Number(strings.Trim(string(fields[name]), `"`)).Float64() // zap quotes NaN and the infinities
			switch {
			case err != nil, ofOneClient(name), name == "malformed_reports":
			case name == "round":
				line.Round = int(value)
			case name == "seconds":
				line.Seconds = value
			case name == "actors":
				line.Actors = int(value)
			default:
				line.Metrics = append(line.Metrics, Metric{Name: name, Value: value})
			}
		}
		take(line)
	}
}
