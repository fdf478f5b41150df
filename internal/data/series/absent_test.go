package series

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestGapsSayWhatAnAbsentRowMeans(t *testing.T) {
	const one = "t_s,v¶0,6¶1,6¶2,6¶3,3¶6,9¶7,9¶"
	const pods = "t_s,pod,v¶0,a,1¶1,a,1¶2,a,1¶4,a,2¶1,b,10¶3,b,20¶4,b,20¶"
	all := []string{"all=*"}
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{one, Options{Gaps: GapsLost}, "v[6 6 6 3 NaN NaN 9 9]"},
		{one, Options{Gaps: GapsZero}, "v[6 6 6 3 0 0 9 9]"},
		{one, Options{Gaps: GapsHold}, "v[6 6 6 3 3 3 9 9]"},
		{one, Options{Gaps: GapsZero, Interval: 4 * time.Second}, "v[5.25 4.5]"},
		{one, Options{Gaps: GapsHold, Interval: 4 * time.Second}, "v[5.25 6]"},
		{one, Options{Gaps: GapsZero, Interval: 2 * time.Second, Combine: "sum"}, "v[12 9 0 18]"},
		{one, Options{Gaps: GapsZero, Interval: 6 * time.Second, Combine: "sum"}, "v[21 NaN]"},
		{one, Options{Gaps: GapsHold, Interval: 4 * time.Second, Combine: "sum"}, "v[21 24]"},
		{pods, Options{Gaps: GapsZero}, "a[1 1 1 0 2] b[0 10 0 20 20]"},
		{pods, Options{Gaps: GapsHold}, "a[1 1 1 1 2] b[NaN 10 10 20 20]"},
		{pods, Options{Gaps: GapsZero, Columns: all}, "all[1 11 1 20 22]"},
		{pods, Options{Gaps: GapsHold, Columns: all}, "all[1 11 11 21 22]"},
		// No interval is the usual one, but all are whole minutes.
		{"t_s,v¶0,1¶180,1¶240,1¶540,1¶660,1¶", Options{Gaps: GapsZero}, "1m0s v[1 0 0 1 1 0 0 0 0 1 0 1]"},
	} {
		if got := show(mustParse(t, c.text, c.options)); !strings.HasSuffix(got, " "+c.want) {
			t.Errorf("%s with %+v: got %s, want %s", c.text, c.options, got, c.want)
		}
	}
}

func TestManyAbsentRowsAreRefused(t *testing.T) {
	minutes := func(days int, keep func(time.Time) bool) string {
		return ones(every(in2024(1, 1), in2024(1, 1+days), time.Minute, time.DateTime, keep)...)
	}
	tenth := minutes(1, func(at time.Time) bool { return at.Minute()%10 != 5 })
	most := minutes(1, func(at time.Time) bool { return at.Minute()%10 < 3 })
	nights := func(at time.Time) bool { return at.Hour() >= 6 }
	raggedNights := func(at time.Time) bool { return at.Hour() >= 2+at.Day() }
	for name, c := range map[string]struct {
		text    string
		options Options
		refused string // of Unknown, Counts and Levels
	}{
		"a few":                 {minutes(1, func(at time.Time) bool { return at.Minute() != 5 }), Options{}, "---"},
		"one outage":            {minutes(1, func(at time.Time) bool { return at.Hour()/8 != 1 }), Options{}, "---"},
		"a tenth":               {tenth, Options{}, "UCL"},
		"a tenth, of a few":     {strings.Replace(strings.ReplaceAll(tenth, ",1¶", ",2¶"), ",2¶", ",7¶", 9), Options{}, "UCL"},
		"a tenth, of a setting": {strings.ReplaceAll(tenth, ",1¶", ",4¶"), Options{}, "-C-"},
		"a tenth, of many":      {strings.ReplaceAll(tenth, ",1¶", ",80¶"), Options{}, "-C-"},
		"most, of many":         {strings.ReplaceAll(most, ",1¶", ",80¶"), Options{}, "UCL"},
		"a tenth, summed":       {tenth, Options{Interval: time.Hour, Combine: "sum"}, "UC-"},
		"a tenth, explained":    {tenth, Options{Gaps: GapsLost}, "---"},
		"most":                  {most, Options{}, "UCL"},
		"most, with a zero":     {strings.Replace(most, ",1¶", ",0¶", 1), Options{}, "-C-"},
		"most, of fractions":    {strings.ReplaceAll(most, ",1¶", ",1.5¶"), Options{}, "-CL"},
		"every night":           {minutes(5, nights), Options{}, "-C-"},
		"nights of all sizes":   {minutes(5, raggedNights), Options{}, "UCL"},
		"weekends":              {minutes(19, working), Options{}, "---"},
	} {
		table := mustParse(t, c.text, c.options)
		got := []byte("---")
		for i, measure := range []Measure{Unknown, Counts, Levels} {
			if err := table.CheckAbsent(0, measure); strings.Contains(fmt.Sprint(err), "--gaps zero|hold") {
				got[i] = "UCL"[i]
			}
		}
		if string(got) != c.refused {
			t.Errorf("%s: refused as %s, want %s", name, got, c.refused)
		}
	}
}

func TestABadSampleIsNotHeld(t *testing.T) {
	text := "t_s,v¶"
	for second := range 40 {
		text += fmt.Sprintf("%d,%d¶", second, 50+second%3)
	}
	table := mustParse(t, text+"40,4294967295¶46,52¶", Options{Gaps: GapsHold})
	if got := fmt.Sprint(table.Columns[0].Values[41:], table.Suspects(0)); got != "[50 50 50 50 50 52] [40]" {
		t.Errorf("got %s", got)
	}
}

func TestSparseCountsBySecondsKeepTheirTotal(t *testing.T) {
	text := "t_s,v¶"
	second := 0
	for i := range 200 {
		text += fmt.Sprintf("%d,1¶", second)
		second += []int{1, 9, 10, 2, 11, 10, 12}[i%7]
	}
	if err := mustParse(t, text, Options{}).CheckAbsent(0, Counts); !strings.Contains(fmt.Sprint(err), "--gaps zero|hold") {
		t.Errorf("got %v", err)
	}
	table := mustParse(t, text, Options{Gaps: GapsZero})
	if total := math.Round(table.Columns[0].Mean * float64(table.Len())); table.Step != time.Second || total != 200 {
		t.Errorf("steps of %v add up to %v", table.Step, total)
	}
}
