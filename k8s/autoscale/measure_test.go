package autoscale

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/troupe/troupe/internal/data/prometheus"
)

// scraped returns a pod's values, 15 s apart, of which the last is so many seconds old.
func scraped(pod string, age int, values ...float64) *model.SampleStream {
	s := &model.SampleStream{Metric: model.Metric{"pod": model.LabelValue(pod)}}
	for i, value := range values {
		s.Values = append(s.Values, model.SamplePair{Timestamp: model.TimeFromUnix(int64(15*(i+1-len(values)) - age)), Value: model.SampleValue(value)})
	}
	return s
}

func TestAMissedScrapeIsNoInterval(t *testing.T) {
	missed := scraped("b", 0, 1, 2, 3, 4)
	missed.Values = slices.Delete(missed.Values, 2, 3)
	if got := scrape(prometheus.Answer{Series: model.Matrix{scraped("a", 0, 1), missed}}); got != 15*time.Second {
		t.Error(got)
	}
}

func TestMeasurements(t *testing.T) {
	a := scraped("a", 1, 0, 30, 45)
	b := scraped("b", 14, 60, 90)
	of := func(series ...*model.SampleStream) prometheus.Answer { return prometheus.Answer{Series: series} }
	const gauge, counter = false, true
	for name, c := range map[string]struct {
		counter bool
		answer  prometheus.Answer
		want    float64
		doubt   string
		blind   bool
	}{
		"sessions":                            {gauge, of(a, b), 135, "", false},
		"a pod's series add up":               {gauge, of(a, a, b), 180, "", false},
		"a draining pod's sessions":           {gauge, of(a, b, scraped("c", 0, 7)), 135, "", false},
		"a draining pod hides no silent one":  {gauge, of(a, scraped("c", 0, 7)), 45, "1 of 2 ready pods", false},
		"nor does a second series":            {gauge, of(a, a), 90, "1 of 2 ready pods", false},
		"other pods":                          {gauge, of(scraped("c", 0, 7)), 0, "0 of 2 ready pods", true},
		"missing":                             {gauge, of(), 0, "no series", true},
		"one is stale":                        {gauge, of(a, scraped("b", 46, 7)), 45, "is stale", false},
		"all are stale":                       {gauge, of(scraped("a", 46, 7), scraped("b", 46, 7)), 0, "is stale", true},
		"NaN":                                 {gauge, of(a, scraped("b", 0, 7, math.NaN())), 45, "is NaN", false},
		"infinite":                            {gauge, of(a, scraped("b", 0, math.Inf(1))), 45, "is +Inf", false},
		"negative":                            {gauge, of(a, scraped("b", 0, -1)), 45, "is -1", false},
		"a histogram":                         {gauge, of(a, scraped("b", 0)), 45, "too few", false},
		"a partial answer":                    {gauge, prometheus.Answer{Series: model.Matrix{a, b}, Warnings: []string{"a store is down"}}, 135, "a store is down", false},
		"the latest rates":                    {counter, of(a, b), 3, "", false},
		"a new pod":                           {counter, of(a, scraped("b", 0, 30)), 1, "too few", false},
		"a restart":                           {counter, of(a, scraped("b", 0, 900, 15)), 1, "restarted", false},
		"NaN before the last":                 {counter, of(a, scraped("b", 0, math.NaN(), 15)), 1, "is NaN", false},
		"a pod that has just stopped":         {counter, of(a, b, scraped("c", 20, 0, 15)), 4, "", false},
		"a pod that stopped a while ago":      {counter, of(a, b, scraped("c", 25, 0, 15)), 3, "", false},
		"a front end":                         {counter, of(scraped("smf-1", 0, 0, 15), scraped("smf-2", 30, 0, 30)), 3, "", false},
		"a front end of which half is silent": {counter, of(scraped("smf-1", 0, 0, 15), scraped("smf-2", 50, 0, 30)), 1, "is stale", false},
	} {
		var m measurement
		s := survey{now: time.Unix(0, 0), maxAge: 45 * time.Second, podLabel: "pod", ready: []string{"a", "b"}}
		got := s.sum(&m, "--flag", c.answer, c.counter)
		if got != c.want || m.blind != c.blind || !strings.Contains(m.doubt, c.doubt) || c.doubt == "" && m.doubt != "" {
			t.Errorf("%s: got %v with %+v", name, got, m)
		}
	}
}
