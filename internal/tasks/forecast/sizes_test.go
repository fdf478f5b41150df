package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// The names are of a character that JSON makes six times as long, and the header seven times.
func TestAPolicyWithAsManyNamesAsAreAllowedOpens(t *testing.T) {
	const columns, nameLength, within = 100, 1000, 134
	client := forecast.Client{Name: "client"}
	for i := range columns {
		client.Columns = append(client.Columns, forecast.Column{Name: fmt.Sprint(strings.Repeat("<", nameLength), i)})
	}
	s := &bigru.Simulation{Settings: bigru.Settings{Architecture: bigru.Architecture{Framing: "relative", Window: 12, Hidden: 1, Horizon: 1}, Sample: 1}}

	s.Roster.Given = slices.Repeat([]forecast.Client{client}, within+1)
	if err := CheckSizes(s, ""); err == nil || !strings.Contains(err.Error(), "90 MiB: choose fewer --columns") {
		t.Errorf("past the limit: %v", err)
	}
	s.Roster.Given = s.Roster.Given[:within]
	if err := CheckSizes(s, ""); err != nil {
		t.Fatal(err)
	}

	member := bigru.Member{Name: client.Name, Columns: client.Names(), Ends: slices.Repeat([]uint64{1<<64 - 1}, columns)}
	weights := bigru.NewNetwork(s.Settings.Architecture).Start(0)
	policy := saved{Forecaster: bigru.NewForecaster(s.Settings.Architecture, weights, slices.Repeat([]bigru.Member{member}, within)...)}
	file, err := policy.file()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := policyfile.Decode(file.Encode()); err != nil {
		t.Error(err)
	}
}
