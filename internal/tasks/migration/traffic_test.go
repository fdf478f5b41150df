package migration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/store/config"
)

func TestTrafficWithUnitsIsInMbps(t *testing.T) {
	read := func(cell string) (*scenario, error) {
		s := &scenario{model: &migration.Model{Problem: migration.Problem{Chains: []migration.Chain{{ID: "web"}}}}}
		text := fmt.Sprintf("time,web\n2024-01-01 00:00,%[1]s\n2024-01-01 00:05,%[1]s\n", cell)
		s.Series.Traffic.File = config.File{Path: "traffic", Text: []byte(text)}
		if err := s.readGrid(); err != nil {
			return s, err
		}
		return s, s.readTraffic()
	}
	for _, cell := range []string{"12", "12 Mb/s", "12 Mbit/s", "12 mbps", "12000 kbps", "1.5 MB/s"} {
		if s, err := read(cell); err != nil || s.traffic.Row(1)[0] != 12 {
			t.Errorf("%s: got %v, %v", cell, s.traffic, err)
		}
	}
	if _, err := read("12 req/s"); err == nil || !strings.Contains(err.Error(), `"web" is in "req/s"`) {
		t.Errorf("got %v", err)
	}
}
