package learner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestEventsThatCannotBeWrittenCostOneWarning(t *testing.T) {
	var log strings.Builder
	b := openBoard(filepath.Join(t.TempDir(), "missing"), 0, hclog.New(&hclog.LoggerOptions{Output: &log}))
	b.add(Line{}, time.Now())
	b.flush()
	b.drop()
	if strings.Count(log.String(), "events stop here") != 1 {
		t.Error(&log)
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
