package routing

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/store/config"
)

func TestABadSampleIsNamedAndLeftOut(t *testing.T) {
	survey := routing.Survey{Range: routing.Wide, Packets: 5000, Seed: 1}
	var clean []routing.Sample
	for i := range 200 {
		clean = append(clean, survey.Sample(i))
	}
	const bad = 7 // which has a low load and a long queue
	for name, spoil := range map[string]func(*routing.Sample){
		"":         func(*routing.Sample) {},
		"packets":  func(s *routing.Sample) { s.Packets = 1<<32 - 1 },
		"delay":    func(s *routing.Sample) { s.Delay *= 50 },
		"load":     func(s *routing.Sample) { s.Load *= 50 },
		"blocking": func(s *routing.Sample) { s.Blocking = 1 },
	} {
		samples := slices.Clone(clean)
		spoil(&samples[bad])
		var log strings.Builder
		got, err := readSamples(config.File{Path: "f", Text: samplesText(samples)}, "", hclog.New(&hclog.LoggerOptions{Output: &log}))
		want := len(clean)
		if name != "" {
			want--
		}
		if err != nil || len(got) != want || strings.Contains(log.String(), "sample 8 is suspect") != (name != "") {
			t.Errorf("%s: %d samples, %v, %s", name, len(got), err, &log)
		}
	}
}

func TestSamplesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	text := "Bench 3\r\n\r\nLink;Queue;Load;Delay (ms);Blocking;Packets per s\r\n" + strings.Repeat("a;5;0,5;1,25;1,5E-02;2000\r\nb;5;;1;0;2000\r\n", 50)
	got, err := readSamples(config.File{Path: "f", Text: []byte(text)}, "", hclog.NewNullLogger())
	if want := (routing.Sample{Load: 0.5, Queue: 5, Packets: usualPackets, Blocking: 0.015, Delay: 2.5}); err != nil || len(got) != 50 || got[49] != want {
		t.Errorf("got %v, %v", got, err)
	}
}
