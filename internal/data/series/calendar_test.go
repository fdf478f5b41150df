package series

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func zoneNamed(t interface{ Fatal(...any) }, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// ones returns a file with a 1 at each time.
func ones(stamps ...string) string { return "time,v¶" + strings.Join(stamps, ",1¶") + ",1¶" }

// every returns the times in [from, to) that are a step apart and pass a test.
func every(from, to time.Time, step time.Duration, layout string, keep func(time.Time) bool) []string {
	var stamps []string
	for at := from; at.Before(to); at = at.Add(step) {
		if keep == nil || keep(at) {
			stamps = append(stamps, at.Format(layout))
		}
	}
	return stamps
}

func in2024(month time.Month, day int) time.Time {
	return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC)
}

func working(at time.Time) bool { return at.Weekday() != time.Saturday && at.Weekday() != time.Sunday }

func TestPeriodsGoOn(t *testing.T) {
	for _, c := range []struct {
		text, step, next string
		lastDays         int
	}{
		{ones("2023-11-01", "2023-12-01", "2024-01-01", "2024-02-01"), "1 month", "2024-03-01", 29},
		{ones("2023-07-01", "2023-08-01", "2023-09-01"), "1 month", "2023-10-01", 30},
		{ones("2023-11-30", "2023-12-31", "2024-01-31", "2024-02-29"), "1 month", "2024-03-31", 29},
		{ones("2022-12-15", "2023-01-15", "2023-02-15"), "1 month", "2023-03-15", 28},
		{ones("2023-11-30", "2023-12-30", "2024-01-30", "2024-02-29"), "1 month", "2024-03-30", 29},
		{ones("2024-03-29", "2024-04-30", "2024-05-31", "2024-06-28", "2024-07-31"), "1 month", "2024-08-30", 31},
		{ones("2024-05-01", "2024-06-03", "2024-07-01", "2024-08-01"), "1 month", "2024-09-02", 31},
		{ones("2024-01-01", "2024-02-03", "2024-03-01", "2024-03-31", "2024-05-01", "2024-06-01"), "1 month", "2024-07-01", 30},
		{ones("2024-01", "2024-02", "2024-04", "2024-05"), "1 month", "2024-06-01", 31},
		{ones("2024-01", "2024-03", "2024-05", "2024-06", "2024-08", "2024-10"), "1 month", "2024-11-01", 31},
		{"month,v¶2024-01,n/a¶2024-02,1¶2024-03,1¶Total,2¶", "1 month", "2024-04-01", 31},
		{"month v¶2024-01 1¶2024-02 1¶", "1 month", "2024-03-01", 29},
		{ones("2024-04", "2024-03", "2024-02"), "1 month", "2024-05-01", 30},
		{ones("Jan 2024", "Feb 2024", "March 2024"), "1 month", "2024-04-01", 31},
		{ones("Nov-23", "Dec-23", "Jan-24"), "1 month", "2024-02-01", 31},
		{ones("2024 Jan", "2024 Feb", "2024 Mar"), "1 month", "2024-04-01", 31},
		{ones("11/2023", "12/2023", "1/2024"), "1 month", "2024-02-01", 31},
		{ones("2024M01", "2024M02"), "1 month", "2024-03-01", 29},
		{ones("202311", "202312", "202401"), "1 month", "2024-02-01", 31},
		{"Sales¶2024-01,5¶2024-02,6¶", "1 month", "2024-03-01", 29},
		{"year,month,v¶2023,11,1¶2023,12,1¶2024,1,1¶", "1 month", "2024-02-01", 31},
		{"Month;Year;v¶Nov;2023;1¶Dec;2023;1¶Jan;2024;1¶", "1 month", "2024-02-01", 31},
		{"month,host,v¶2024-01,a,1¶2024-01,b,2¶2024-02,a,1¶2024-02,b,2¶", "1 month", "2024-03-01", 29},
		{ones("2023-Q3", "2023-Q4", "2024-Q1"), "3 months", "2024-04-01", 91},
		{ones("Q3 2023", "Q4 2023", "Q1 2024"), "3 months", "2024-04-01", 91},
		{"year,quarter,v¶2023,Q4,1¶2024,Q1,1¶", "3 months", "2024-04-01", 91},
		{ones("2023-06-30", "2023-09-30"), "3 months", "2023-12-31", 92},
		{ones("2023-09-30", "2023-12-31", "2024-03-31"), "3 months", "2024-06-30", 91},
		{ones("2023H1", "2023H2", "2024H1"), "6 months", "2024-07-01", 182},
		{ones("2021-01-01", "2022-01-01", "2023-01-01"), "1 year", "2024-01-01", 365},
		{"year,v¶2022,1¶2023,1¶2024,1¶", "1 year", "2025-01-01", 366},
		{ones("2022-12-31", "2023-12-31", "2024-12-31"), "1 year", "2025-12-31", 366},
		{ones("2020-W52", "2020-W53", "2021-W01"), "168h0m0s", "2021-01-11", 7},
		{"year,month,day,v¶2024,2,28,1¶2024,2,29,1¶", "24h0m0s", "2024-03-01", 1},
		// Four weeks and thirty days are not months.
		{ones(every(in2024(1, 1), in2024(6, 1), 28*day, time.DateOnly, nil)...), "672h0m0s", "2024-06-17", 28},
		{ones(every(in2024(1, 1), in2024(6, 1), 30*day, time.DateOnly, nil)...), "720h0m0s", "2024-06-29", 30},
	} {
		table, err := Parse("f", lines(c.text), Options{})
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
			continue
		}
		got := fmt.Sprint(table.StepName(), table.Time(table.Len()).Format(time.RFC3339), table.Span(table.Len()-1))
		if want := fmt.Sprint(c.step, c.next+"T00:00:00Z", time.Duration(c.lastDays)*day); got != want {
			t.Errorf("%s: got %s, want %s", c.text, got, want)
		}
	}
}

func TestWorkingWeeks(t *testing.T) {
	from, to := in2024(1, 1), in2024(3, 30) // a Monday, and a Saturday
	days := func(keep func(time.Time) bool) string { return ones(every(from, to, day, time.DateOnly, keep)...) }
	hours := func(keep func(time.Time) bool) string {
		return ones(every(from, to, time.Hour, time.DateTime, keep)...)
	}
	on := func(weekdays ...time.Weekday) func(time.Time) bool {
		return func(at time.Time) bool { return slices.Contains(weekdays, at.Weekday()) }
	}
	office := func(at time.Time) bool { return working(at) && 9 <= at.Hour() && at.Hour() < 17 }
	weekends := every(from, to, day, time.DateOnly+",", func(at time.Time) bool { return !working(at) })
	for _, c := range []struct {
		text       string
		options    Options
		step, next string
		cycles     Cycles
		missing    int
	}{
		{text: days(working), step: "1 day, Monday to Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}},
		{text: days(working) + strings.Join(weekends, "¶"), step: "1 day, Monday to Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}},
		{text: days(working) + "2024-01-20,1¶", step: "1 day, Monday to Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}},
		{
			text: days(working) + "2023-12-29,¶2024-04-01,¶",
			step: "1 day, Monday to Friday", next: "2024-04-02T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}, missing: 2,
		},
		{text: days(on(0, 1, 2, 3, 4)), step: "1 day, Sunday to Thursday", next: "2024-03-31T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}},
		{text: days(on(1, 2, 3, 4, 5, 6)), step: "1 day, Monday to Saturday", next: "2024-03-30T00:00:00Z", cycles: Cycles{Day: 1, Week: 6}},
		{text: days(on(1, 3, 5)), step: "1 day, Monday and Wednesday and Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 1, Week: 3}},
		{
			text: days(func(at time.Time) bool { return working(at) && at.Day() != 15 }),
			step: "1 day, Monday to Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 1, Week: 5}, missing: 3,
		},
		{text: hours(working), step: "1h0m0s, Monday to Friday", next: "2024-04-01T00:00:00Z", cycles: Cycles{Day: 24, Week: 120}},
		{text: hours(office), step: "1h0m0s, Monday to Friday, 09:00 to 16:00", next: "2024-04-01T09:00:00Z", cycles: Cycles{Day: 8, Week: 40}},
		{
			text: hours(office), options: Options{TimeZone: "America/New_York"},
			step: "1h0m0s, Monday to Friday, 09:00 to 16:00, in local time", next: "2024-04-01T09:00:00-04:00", cycles: Cycles{Day: 8, Week: 40},
		},
		{
			text: hours(office), options: Options{TimeZone: "Europe/Rome", Interval: day, Combine: "sum"},
			step: "1 day, Monday to Friday, in local time", next: "2024-04-01T00:00:00+02:00", cycles: Cycles{Day: 1, Week: 5},
		},
		{text: hours(office), options: Options{Interval: day, Combine: "sum"}, step: "1 day, Monday to Friday", next: "2024-04-01T09:00:00Z", cycles: Cycles{Day: 1, Week: 5}},
		{text: days(working), options: Options{Interval: week, Combine: "sum"}, step: "168h0m0s", next: "2024-04-01T00:00:00Z"},
		{text: days(working), options: Options{Gaps: GapsZero}, step: "24h0m0s", next: "2024-03-30T00:00:00Z"},
		{text: days(working), options: Options{Gaps: GapsLost}, step: "24h0m0s", next: "2024-03-30T00:00:00Z", missing: 24},
		// One long outage is no calendar.
		{text: days(func(at time.Time) bool { return at.Month() != time.February }), step: "24h0m0s", next: "2024-03-30T00:00:00Z", missing: 29},
	} {
		table := mustParse(t, c.text, c.options)
		missing := len(table.Columns[0].Values) - len(slices.DeleteFunc(table.Columns[0].Values, math.IsNaN))
		got := fmt.Sprint(table.StepName(), " ", table.Time(table.Len()).Format(time.RFC3339), table.Cycles(), missing)
		if want := fmt.Sprint(c.step, " ", c.next, c.cycles, c.missing); got != want {
			t.Errorf("%.60s with %+v:\ngot  %s\nwant %s", c.text, c.options, got, want)
		}
	}
}

func TestLostSamplesMakeNoCalendar(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]time.Duration{day, 6 * time.Hour, time.Hour}).Draw(t, "step")
		seed := rapid.Uint32().Draw(t, "seed")
		keep := func(time.Time) bool {
			seed = seed*1664525 + 1013904223
			return seed>>16%5 != 0
		}
		table, err := Parse("f", lines(ones(every(in2024(1, 1), in2024(3, 15), step, time.DateTime, keep)...)), Options{})
		if err != nil || !table.Even() || table.Step != step {
			t.Fatalf("%v, %v", table, err)
		}
	})
}

// The reference is package time's own arithmetic on dates.
func TestLocalDaysFollowTheClocks(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"Europe/Madrid", "America/Chicago", "Australia/Sydney", "Australia/Lord_Howe"}).Draw(t, "zone")
		zone := zoneNamed(t, name)
		first := time.Date(2024, time.January, rapid.IntRange(1, 60).Draw(t, "first"), 0, 0, 0, 0, zone)
		days := rapid.SampledFrom([]int{1, 2, 7}).Draw(t, "days")
		form := rapid.SampledFrom([]string{"local", "offsets", "UTC and zone", "UTC"}).Draw(t, "form")
		rows := 330 / days
		known := name != "Australia/Lord_Howe" // whose rule is not among those that are tried
		if form == "UTC" && !known {
			return
		}
		var stamps []string
		for i := range rows {
			at := first.AddDate(0, 0, i*days)
			stamps = append(stamps, map[string]string{
				"local": at.Format(time.DateOnly), "offsets": at.Format(time.RFC3339), "UTC and zone": fmt.Sprint(at.Unix()), "UTC": at.UTC().Format(time.RFC3339),
			}[form])
		}
		var o Options
		if form == "local" || form == "UTC and zone" {
			o.TimeZone = name
		}
		table, err := Parse("f", lines(ones(stamps...)), o)
		if err != nil || table.Len() != rows || len(table.Notes) > 0 {
			t.Fatalf("%v, %v", table, err)
		}
		if known || o.TimeZone != "" {
			rows *= 2
		}
		for i := range rows - 1 {
			want := first.AddDate(0, 0, i*days)
			next := first.AddDate(0, 0, (i+1)*days)
			row, exact := table.Row(want)
			if !table.Time(i).Equal(want) || table.Span(i) != next.Sub(want) || row != i || !exact {
				t.Fatalf("row %d is %v for %v, and %v is row %d", i, table.Time(i), table.Span(i), want, row)
			}
		}
	})
}

func TestSumsOverLocalStepsCountTheirHours(t *testing.T) {
	madrid := zoneNamed(t, "Europe/Madrid")
	for _, month := range []time.Month{time.March, time.October} {
		from := time.Date(2024, month, 20, 13, 0, 0, 0, madrid)
		for _, interval := range []time.Duration{2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, week} {
			for layout, zone := range map[string]string{time.DateTime: "Europe/Madrid", time.RFC3339: ""} {
				text := ones(every(from, from.AddDate(0, 0, 30), time.Hour, layout, nil)...)
				table := mustParse(t, text, Options{Interval: interval, Combine: "sum", TimeZone: zone})
				for i := 1; i < table.Len()-1; i++ {
					at := table.Time(i).In(madrid)
					sum := table.Columns[0].Values[i]
					skipped := at.Month() == time.March && at.Day() == 31 && at.Hour() == 3
					if sum != table.Span(i).Hours() || at.Hour()%int(min(interval, day).Hours()) != 0 && !skipped {
						t.Fatalf("%v in %s: the step at %v lasts %v and sums to %v", interval, layout, at, table.Span(i), sum)
					}
				}
			}
		}
	}
}

func TestUTCDaysStayEvenInAZone(t *testing.T) {
	text := ones(every(in2024(3, 20), in2024(4, 10), day, time.RFC3339, nil)...)
	if table := mustParse(t, text, Options{TimeZone: "Europe/Rome"}); !table.Even() || len(table.Notes) > 0 {
		t.Errorf("the step is %s: %q", table.StepName(), table.Notes)
	}
}

func TestMonthsResampleToQuarters(t *testing.T) {
	for _, text := range []string{
		ones("2024-01", "2024-02", "2024-03", "2024-04", "2024-05", "2024-06", "2024-07"),
		ones("2024-01-31", "2024-02-29", "2024-03-31", "2024-04-30", "2024-05-31", "2024-06-30", "2024-07-31"),
	} {
		table := mustParse(t, text, Options{Interval: 90 * day, Combine: "sum"})
		if got := fmt.Sprint(table.StepName(), table.Columns[0].Values); got != "3 months[3 3 NaN]" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestIndexFollowsTheCalendar(t *testing.T) {
	months := mustParse(t, ones("2023-11", "2023-12", "2024-01", "2024-02", "2024-03", "2024-04"), Options{})
	weekdays := mustParse(t, ones(every(in2024(1, 1), in2024(2, 1), day, time.DateOnly, working)...), Options{})
	local := mustParse(t, ones("2024-10-26T00:00+02:00", "2024-10-27T00:00+02:00", "2024-10-28T00:00+01:00", "2024-10-29T00:00+01:00"), Options{})
	for _, c := range []struct {
		table *Table
		at    string
		want  int
	}{
		{months, "2024-03-01", 4}, {months, "2024-02-02", 4}, {months, "2024-02", 3}, {months, "2024-Q2", 5}, {months, "2024", 2}, {months, "Dec 2023", 1},
		{weekdays, "2024-01-08", 5}, {weekdays, "2024-01-13", 10}, {local, "2024-10-28", 2},
	} {
		if got, err := c.table.Index(c.at); got != c.want || err != nil {
			t.Errorf("Index(%q) = %d, %v; want %d", c.at, got, err, c.want)
		}
	}
}

func TestStoredRunsKeepEvenSteps(t *testing.T) {
	table, err := ParseEven("f", lines(ones(every(in2024(1, 1), in2024(2, 1), day, time.DateOnly, working)...)), Options{})
	if err != nil || !table.Even() || table.Len() != 31 || table.CheckAbsent(0, Counts) != nil {
		t.Errorf("%v, %v", table, err)
	}
}

func TestRowsTwiceAMonthAreRefused(t *testing.T) {
	days := func(keep func(time.Time) bool) string {
		return ones(every(in2024(1, 1), in2024(12, 1), day, time.DateOnly, keep)...)
	}
	for name, c := range map[string]struct {
		text    string
		refused bool
	}{
		"the 1st and 15th":  {text: days(func(at time.Time) bool { return at.Day() == 1 || at.Day() == 15 }), refused: true},
		"the 15th and last": {text: days(func(at time.Time) bool { return at.Day() == 15 || at.Add(day).Day() == 1 }), refused: true},
		"every 14 days":     {text: days(func(at time.Time) bool { return at.YearDay()%14 == 0 })},
		"every 15 days":     {text: days(func(at time.Time) bool { return at.YearDay()%15 == 0 })},
	} {
		_, err := Parse("f", lines(c.text), Options{})
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "twice a month") {
			t.Errorf("%s: got %v", name, err)
		}
		mustParse(t, c.text, Options{TimeColumn: "none", Interval: 15 * day})
	}
}
