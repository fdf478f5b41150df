package series

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

var jsonStart = pattern(`^\s*(\{\s*("|\}|$)|\[\s*[\[{\]])`)

// isJSON also accepts a reply with something pasted above it, for the decoder to point at.
func isJSON(data []byte) bool {
	start := data[:min(len(data), 1024)]
	return jsonStart().Match(start) || bytes.Contains(start, []byte(`"resultType":`))
}

// A reply is the answer of Prometheus to /api/v1/query_range.
type reply struct {
	Status   string
	Error    string
	Warnings []string
	Data     struct {
		ResultType string
		Result     []replySeries
	}
}

type replySeries struct {
	Metric map[string]string
	Values []replySample
}

// A replySample is written [seconds, "value"].
type replySample struct {
	ns    int64
	value float64
}

// A sampleError carries the text of a bad sample, by which it is found again.
type sampleError string

func (e sampleError) Error() string {
	return quote(strings.Join(strings.Fields(string(e)), " ")) + ` is not a sample such as [1711886400, "12.5"]`
}

func (s *replySample) UnmarshalJSON(text []byte) error {
	const padding = "[]\" \t\r\n"
	when, value, paired := strings.Cut(string(text), ",")
	when = strings.Trim(when, padding)
	value = strings.Trim(value, padding)
	var timed, valued bool
	s.ns, timed = parseEpoch(when)
	if !timed { // test servers count from 0
		seconds, err := strconv.ParseFloat(when, 64)
		s.ns = int64(math.Round(seconds*1e3)) * 1e6
		timed = err == nil && 0 <= seconds && seconds < 1e8
	}
	s.value = math.NaN()
	valued = missing(value)
	if !valued {
		v, err := strconv.ParseFloat(value, 64)
		s.value = v
		valued = err == nil && math.Abs(v) <= maxMagnitude
	}
	if !paired || !timed || !valued {
		return sampleError(text)
	}
	return nil
}

func readPrometheus(t *Table, data []byte, _ Options) (contents, error) {
	// A series opens two braces, and a sample takes two commas.
	if bytes.Count(data, []byte("{")) > 2*maxColumns+2 || bytes.Count(data, []byte(",")) > 2*maxRows {
		return contents{}, t.errorf("the JSON holds more than the limit of %d series or %d samples", maxColumns, maxRows)
	}
	var r reply
	err := json.Unmarshal(data, &r)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch kind := r.Data.ResultType; {
	case r.Status == "error":
		return contents{}, t.errorf("Prometheus answered with an error: %s", strconv.Quote(r.Error))
	case err != nil && !mistyped, mistyped && kind == "matrix":
		return contents{}, jsonError(t.Name, data, err)
	case kind == "":
		return contents{}, t.errorf("this JSON is not a Prometheus query_range reply, which has data.resultType and data.result; other series must be CSV or TSV")
	case kind != "matrix":
		return contents{}, t.errorf("this Prometheus reply holds a %s, not a range of samples; ask /api/v1/query_range", quote(kind))
	}
	for _, warning := range r.Warnings {
		t.notef("Prometheus warned: %s.", strconv.Quote(warning))
	}
	results := slices.DeleteFunc(r.Data.Result, func(s replySeries) bool { return len(s.Values) == 0 })
	if len(results) == 0 {
		return contents{}, t.errorf("the Prometheus reply is empty: no series matched the query in its time range")
	}
	found := contents{dated: true}
	for i, name := range seriesNames(results) {
		result := results[i]
		times := make([]int64, len(result.Values))
		values := make([]float64, len(result.Values))
		for j, sample := range result.Values {
			times[j] = sample.ns
			values[j] = sample.value
		}
		s := signalOf(name, &track{times: times}, values)
		for _, label := range slices.Sorted(maps.Keys(result.Metric)) {
			value := tidy(result.Metric[label])
			s.tags = append(s.tags, value, label+"="+value)
		}
		found.signals = append(found.signals, s)
		t.Rows += len(times)
	}
	return found, nil
}

// jsonError says where in data the decoder stopped.
func jsonError(name string, data []byte, err error) error {
	offset := 0
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = int(e.Offset) - 1
		err = fmt.Errorf("the JSON is damaged or cut off: %w", err)
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = int(e.Offset) - 1
		err = fmt.Errorf("%s cannot be a JSON %s", quote(strings.ToLower(e.Field)), e.Value)
	} else if e, ok := errors.AsType[sampleError](err); ok {
		offset = bytes.Index(data, []byte(e))
	}
	line, column := textfile.Position(data, offset)
	return fmt.Errorf("%s line %d, column %d: %w", name, line, column, err)
}

// seriesNames names series by the label that tells them all apart most briefly,
// or else by all the labels in which they differ. A lone series takes its metric's name.
func seriesNames(results []replySeries) []string {
	if len(results) == 1 {
		return []string{cmp.Or(tidy(results[0].Metric["__name__"]), "value")}
	}
	values := map[string]map[string]int{}
	length := map[string]int{}
	for _, s := range results {
		for label, value := range s.Metric {
			if values[label] == nil {
				values[label] = map[string]int{}
			}
			values[label][value]++
			length[label] += len(value)
		}
	}
	best := ""
	for _, label := range slices.Sorted(maps.Keys(values)) {
		if len(values[label]) == len(results) && (best == "" || length[label] < length[best]) {
			best = label
		}
	}
	names := make([]string, len(results))
	for i, s := range results {
		var parts []string
		for _, label := range slices.Sorted(maps.Keys(s.Metric)) {
			if value := s.Metric[label]; label == best || best == "" && values[label][value] < len(results) {
				parts = append(parts, value)
			}
		}
		names[i] = cmp.Or(tidy(strings.Join(parts, "/")), "value")
	}
	return names
}
