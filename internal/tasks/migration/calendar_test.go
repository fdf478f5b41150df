package migration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestStoredTrafficKeepsItsCalendar(t *testing.T) {
	traffic := "time,web\n"
	for day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); day.Month() < time.July; day = day.AddDate(0, 0, 1) {
		holiday := day.Month() == time.May && day.Day() == 1
		if day.Weekday() != time.Saturday && day.Weekday() != time.Sunday && !holiday {
			traffic += fmt.Sprintf("%s,%d\n", day.Format(time.DateOnly), day.Weekday())
		}
	}
	sh := commandtest.New(t)
	sh.Write("network", goodNetwork)
	sh.Write("chains", goodChain)
	sh.Write("traffic", traffic)
	const train = "learner migration --network network --chains chains --traffic traffic --time-zone Europe/Rome --steps 1024 --horizon 16 --forecast-rounds 1 --out run"
	sh.Refuses(train, "--gaps zero|hold")
	sh.Start(train + " --gaps hold").Output()
	const overTheClockChange = "2024-03-29T00:00:00+01:00,5\n2024-04-01T00:00:00+02:00,1\n"
	if stored := sh.Read("run/" + trafficFile); !strings.Contains(stored, overTheClockChange) {
		t.Errorf("the stored traffic is\n%s", stored)
	}
	plan := sh.Start("policy migrate run --from 2024-06-22").Output()
	if slots := strings.Count(plan, "\n"); slots != 5 {
		t.Errorf("the last working week has %d slots:\n%s", slots, plan)
	}
}
