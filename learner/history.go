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
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/tensorboard"
)

// MetricsFile has a line of JSON for each round, in a job's folder.
const MetricsFile = "metrics.jsonl"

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
	file, err := os.Open(filepath.Join(dir, MetricsFile))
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
		if offset += int64(len(text)); json.Unmarshal(text, &fields) != nil || fields["round"] == nil {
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
				line.Metrics = append(line.Metrics, Metric{name, value})
			}
		}
		take(line)
	}
}

// A board is the record again, as TensorBoard's events. It is made anew from the record
// whenever a job starts, so it has each round once, whatever a crash left. The
// job does not depend on it, and so goes on without it if it cannot be written.
type board struct {
	events *tensorboard.Writer // nil after a failure
	log    hclog.Logger
}

func openBoard(dir string, trained time.Duration, log hclog.Logger) *board {
	b := &board{log: log}
	var err error
	if b.events, err = tensorboard.Create(dir); err == nil {
		began := time.Now().Add(-trained) // as if there had been no break
		_, err = ReadLines(dir, 0, func(line Line) { b.add(line, began.Add(time.Duration(line.Seconds*float64(time.Second)))) })
	}
	b.check(err)
	b.flush()
	return b
}

func (b *board) add(line Line, at time.Time) {
	if b.events == nil {
		return
	}
	for _, m := range line.Metrics {
		if !ofOneClient(m.Name) {
			b.events.Add("learning/"+m.Name, m.Value)
		}
	}
	b.events.Add("run/actors", float64(line.Actors))
	b.events.Add("run/seconds", line.Seconds)
	b.events.Step(line.Round, at)
}

func (b *board) flush() {
	if b.events != nil {
		b.check(b.events.Flush())
	}
}

func (b *board) check(err error) {
	if err != nil {
		b.log.Warn("TensorBoard's events stop here, until the run is resumed", "cause", err)
		b.drop()
	}
}

func (b *board) drop() {
	if b.events != nil {
		_ = b.events.Close() // a job that ends well has flushed it
		b.events = nil
	}
}
