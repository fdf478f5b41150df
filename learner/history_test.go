package learner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/protocol"
)

func TestTheRecordIsReadAsItGrows(t *testing.T) {
	dir, text := t.TempDir(), `{"round":0,"seconds":0.5,"steps":8,"loss":"NaN","rows:a":3,"actors":2,"tickets":{"used":1},"malformed_reports":0}`+
		"\r\n\n\x00\x00\x00\n[1]\n"+`{"round":1,"seconds":1,"st`
	var lines []Line
	var offset int64
	for _, more := range []string{"", `eps":16}`, "\n"} {
		text += more
		err := os.WriteFile(filepath.Join(dir, metricsFile), []byte(text), 0o666)
		if err == nil {
			offset, err = ReadLines(dir, offset, func(l Line) { lines = append(lines, l) })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(lines); got != "[{0 0.5 2 [{loss NaN} {steps 8}]} {1 1 0 [{steps 16}]}]" || offset != int64(len(text)) {
		t.Error(got, offset)
	}
}

func TestEventsThatCannotBeWrittenCostOneWarning(t *testing.T) {
	var log strings.Builder
	b := openBoard(filepath.Join(t.TempDir(), "missing"), 0, hclog.New(&hclog.LoggerOptions{Output: &log}))
	b.add(Line{}, time.Now())
	b.flush()
	if b.drop(); strings.Count(log.String(), "events stop here") != 1 {
		t.Error(&log)
	}
}

func TestAnActorsRateIsItsRecentOne(t *testing.T) {
	var r roll
	slow, gone := protocol.ActorName("<script>", "p"), protocol.ActorName("", "gone")
	r.hear(0, gone, false)
	for now := time.Duration(0); now <= time.Minute; now += 100 * time.Millisecond {
		r.hear(now, slow, false)
		if now < 30*time.Second || now%(500*time.Millisecond) == 0 { // ten a second, and then two
			r.credit(slow)
		}
		r.expire(now)
	}
	if got := r.actors(); len(got) != 1 || got[0].Name != "<script>" || got[0].Results != 361 || got[0].PerSecond != 2 {
		t.Error(got)
	}
}

// BenchmarkBoard is what TensorBoard's events add to a round of PPO.
func BenchmarkBoard(b *testing.B) {
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, metricsFile), nil, 0o666); err != nil {
		b.Fatal(err)
	}
	board := openBoard(dir, 0, hclog.Default())
	defer board.drop()
	line := Line{Metrics: []Metric{{"steps", 1}, {"reward", 1}, {"episodes", 1}, {"return", 1}, {"budget_used", 1}, {"multiplier", 1}, {"policy_loss", 1}, {"critic_loss", 1}}}
	for ; b.Loop(); line.Round++ {
		board.add(line, time.Now())
	}
}
