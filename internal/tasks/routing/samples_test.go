package routing

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/config"
)

func TestSamplesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	text := "Bench 3\r\n\r\nLink;Queue;Load;Delay (ms);Blocking;Packets per s\r\n" + strings.Repeat("a;5;0,5;1,25;1,5E-02;2000\r\nb;5;;1;0;2000\r\n", 50)
	got, err := readSamples(config.File{Path: "f", Text: []byte(text)}, "", hclog.NewNullLogger())
	if want := (routing.Sample{Load: 0.5, Queue: 5, Packets: usualPackets, Blocking: 0.015, Delay: 2.5}); err != nil || len(got) != 50 || got[49] != want {
		t.Errorf("got %v, %v", got, err)
	}
}
