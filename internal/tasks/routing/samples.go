package routing

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
	"github.com/troupe/troupe/internal/tasks/task"
)

const maxSamples = 50_000

// usualPackets weighs a sample that does not say how many it counted.
const usualPackets = 100_000

// The columns of a table of samples. The last is optional.
var sampleColumns = []string{loadAttr, queueAttr, "blocking", "delay_ms", rateAttr, "packets"}

// samplesText writes a table that --samples reads back, for a link that serves a packet a millisecond.
func samplesText(samples []routing.Sample) []byte {
	text := []byte(strings.Join(sampleColumns, ",") + "\n")
	for _, s := range samples {
		text = fmt.Appendf(text, "%g,%d,%g,%g,1000,%.0f\n", s.Load, s.Queue, s.Blocking, s.Delay, s.Packets)
	}
	return text
}

var percentage = regexp.MustCompile(`(?m)\d ?%"?([,;\t|]|\s*$)`)

func readSamples(file config.File, decimal string, log hclog.Logger) (samples []routing.Sample, err error) {
	if percentage.Match(file.Text) { // the reader would drop the sign
		return nil, fmt.Errorf("%s has percentages: give load and blocking as plain shares, such as 0.05 for 5%%", file.Name())
	}
	table, err := series.Parse(file.Name(), file.Text, series.Options{TimeColumn: "none", SeriesBy: []string{"none"}, Interval: time.Second, Decimal: decimal})
	if err != nil {
		return nil, err
	}
	if table.Len() > maxSamples {
		return nil, fmt.Errorf("%s has %d rows, past the limit of %d", file.Name(), table.Len(), maxSamples)
	}
	columns := make([][]float64, len(sampleColumns))
	for c, want := range sampleColumns {
		if i := slices.IndexFunc(table.Columns, func(column series.Column) bool { return letters(column.Name) == letters(want) }); i >= 0 {
			columns[c] = table.Columns[i].Values
		} else if c == len(columns)-1 {
			columns[c] = slices.Repeat([]float64{usualPackets}, table.Len())
		} else {
			return nil, fmt.Errorf("%s has no column of numbers named %s; samples need %s", file.Name(), want, strings.Join(sampleColumns[:len(columns)-1], ", "))
		}
	}
	var numbers []int // of the samples, from 1, as the file has them
	for row := range table.Len() {
		load := columns[0][row]
		queue := columns[1][row]
		blocking := columns[2][row]
		delayMS := columns[3][row]
		rate := columns[4][row]
		packets := columns[5][row]
		if math.IsNaN(load+queue+blocking+delayMS+rate+packets) || load == 0 || packets == 0 {
			continue
		}
		s := routing.Sample{Load: load, Queue: int(min(max(queue, 0), maxQueue)), Packets: packets, Blocking: blocking, Delay: delayMS * rate / 1000}
		err := validate.First(
			validate.Between("load", load, 1e-9, maxLoad), validate.Between("queue", queue, 1, maxQueue), validate.Between("blocking", blocking, 0, 1),
			validate.Between(rateAttr, rate, minRate, maxRate), validate.Between("packets", packets, 1, 1e15),
		)
		if float64(s.Queue) != queue {
			err = cmp.Or(err, fmt.Errorf("queue must be a whole number, not %g", queue))
		} else if s.Delay < 0.1 || s.Delay > 100*queue {
			err = cmp.Or(err, fmt.Errorf("delay_ms of %g is not that of %d places at %g packets a second: give plain milliseconds, with the time of service", delayMS, s.Queue, rate))
		}
		if err != nil {
			return nil, fmt.Errorf("%s, sample %d: %w", file.Name(), row+1, err)
		}
		samples = append(samples, s)
		numbers = append(numbers, row+1)
	}
	if skipped := table.Len() - len(samples); skipped > 0 {
		task.Tell(log, fmt.Sprintf("%s: samples with an empty cell or no traffic, left out: %d", file.Name(), skipped))
	}
	if len(samples) >= linkfit.LeastSamples {
		samples = withoutSuspects(samples, func(i int) {
			task.Tell(log, fmt.Sprintf("%s: sample %d is suspect, being far from the others, and is left out: load %g, queue %d, blocking %g, delay_ms %g, packets %.0f",
				file.Name(), numbers[i], samples[i].Load, samples[i].Queue, samples[i].Blocking, columns[3][numbers[i]-1], samples[i].Packets))
		})
	}
	if len(samples) < linkfit.LeastSamples {
		return nil, fmt.Errorf("%s has %d whole samples, and a fit needs %d", file.Name(), len(samples), linkfit.LeastSamples)
	}
	return samples, nil
}

// withoutSuspects returns the samples that can be believed, and tells the index of each other.
func withoutSuspects(samples []routing.Sample, tell func(i int)) (believed []routing.Sample) {
	suspects := linkfit.Suspects(samples)
	for i, s := range samples {
		if slices.Contains(suspects, i) {
			tell(i)
		} else {
			believed = append(believed, s)
		}
	}
	return believed
}

// letters makes "Delay (ms)" and "delay_ms" one name.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
