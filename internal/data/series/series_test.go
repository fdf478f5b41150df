package series

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// show writes a table on one line: start, step, and each column with its values.
func show(t *Table) string {
	text := "undated"
	if !t.Start.IsZero() {
		text = t.Start.Format("2006-01-02T15:04:05.999")
	}
	text += " " + t.Step.String()
	for _, c := range t.Columns {
		text += fmt.Sprintf(" %s%.10g", c.Name, c.Values)
	}
	return text
}

// lines lets a test write a file on one line, with ¶ for each line end.
func lines(text string) []byte { return []byte(strings.ReplaceAll(text, "¶", "\n")) }

func mustParse(t *testing.T, text string, o Options) *Table {
	t.Helper()
	table, err := Parse("f.csv", lines(text), o)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

const clean = "2024-03-14T13:00:00 5m0s in[1200.5 3 4] out[7 8 9]"

// cleanForms are files that must all read as clean does.
var cleanForms = map[string]string{
	"plain":               "time,in,out¶2024-03-14T13:00:00Z,1200.5,7¶2024-03-14T13:05:00Z,3,8¶2024-03-14T13:10:00Z,4,9¶",
	"old Mac line ends":   "time,in,out\r2024-03-14 13:00,1200.5,7\r2024-03-14 13:05,3,8\r2024-03-14 13:10,4,9",
	"German Excel":        "sep=;\r\nZeit;in;out\r\n14.03.2024 13:00;1.200,5;7\r\n;;\r\n14.03.2024 13:05;3;8\r\n14.03.2024 13:10;4;9\r\nSumme;1.207,5;24\r\n",
	"American Excel":      "Traffic report,,¶,,¶Time,in,out¶3/14/24 1:00 PM,\"1,200.5\",7¶3/14/24 1:05 PM,3,8¶3/14/24 1:10\u202fPM,4,9¶Total,,24¶",
	"French tabs":         "date\tin\tout¶14/03/2024 13:00\t1\u00a0200,5\t7¶14/03/2024 13:05\t3\t8¶14/03/2024 13:10\t4\t9¶",
	"Finnish Excel":       "Aika;in;out¶14.3.2024 13.00;1200,5;7¶14.3.2024 13.05.00;3;8¶14.3.2024 13.10;4;9¶",
	"Spanish Excel":       "Fecha;in;out¶14/03/2024 1:00 p. m.;1200,5;7¶14/03/2024 1:05 p.\u00a0m.;3;8¶14/03/2024 1:10 p.m.;4;9¶",
	"Chinese Excel":       "时间,in,out¶2024年3月14日 13:00,1200.5,7¶2024年3月14日 13:05,3,8¶2024年3月14日 13:10,4,9¶",
	"Grafana rates":       "Time,in,out¶1710421200000,1.2005K io/s,7 req/s¶1710421500000,3 io/s,0.008K req/s¶1710421800000,4 io/s,9 req/s¶",
	"spreadsheet days":    "Time,in,out¶45365.541667,1200.5,7¶45365.545139,3,8¶45365.548611,4,9¶",
	"date and time apart": "Date,Time,in,out¶2024-03-14,13:00:00,1200.5,7¶2024-03-14,13:05:00,3,8¶2024-03-14,13:10:00,4,9¶",
	"date, hour, minute":  "date,hour,minute,in,out¶20240314,13,0,1200.5,7¶20240314,13,5,3,8¶20240314,13,10,4,9¶",
	"pandas index":        ",ts,in,out¶0,1710421200.0,1200.5,7¶1,1710421500.0,3,8¶2,1710421800.0,4,9¶",
	"id and second time":  "cell_id,stamp,in,out,time¶7,1710421200000,1200.5,7,2024-03-14 13:00¶7,1710421500000,3,8,2024-03-14 13:05¶7,1710421800000,4,9,2024-03-14 13:10¶",
	"export date first":   "exported,in,out,when¶2024-05-01,1200.5,7,1710421200¶2024-05-01,3,8,1710421500¶2024-05-01,4,9,1710421800¶",
	"unnamed epoch":       "in,out,x¶1200.5,7,1710421200000000000¶3,8,1710421500000000000¶4,9,1710421800000000000¶",
	"newest first":        "time,in,out¶2024-03-14T15:10+02:00,4,9¶2024-03-14T08:05-0500,3,8¶2024-03-14 13:00:00 +0000 UTC,1200.5,7¶",
	"CloudWatch":          "Id,m1,m2¶StatusCode,Complete,Complete¶Messages,,¶Label,in,out¶2024/03/14 13:00:00,1200.5,7¶2024/03/14 13:05:00,3,8¶2024/03/14 13:10:00,4,9¶",
	"metadata and units":  "Exported,2024-05-01,¶Step,300,¶time,in,out¶UTC,Mb/s,[%]¶14 Mar 2024 13:00,1200.5,7¶14-Mar-24 13:05,3,8¶\"March 14, 2024 1:10 pm\",4,9¶",
	"comments":            "# probe 7¶time,in,out¶# calibrated, twice, today¶1710421200,1200.5,7¶# restart¶1710421500,3,8¶time,in,out¶1710421800,4,9¶(3 rows)¶",
	"NumPy":               "# time in out¶1.7104212e9  1200.5 7 ¶1.7104215e9  3      8 ¶1.7104218e9  4      9 ¶",
	"Markdown":            "| time | in | out |¶|:---|---|---|¶| 1710421200 | 1200.5 | 7 |¶| 1710421500 | 3 | 8 |¶| 1710421800 | 4 | 9 |¶",
	"pandas index name":   ",in,out¶time,,¶1710421200,1200.5,7¶1710421500,3,8¶1710421800,4,9¶",
	"units in words":      "time,in,out¶,requests,cores¶1710421200,1200.5,7¶1710421500,3,8¶1710421800,4,9¶",
	"cut off":             "time,in,out¶1710421200,1200.5,7¶1710421500,3,8¶1710421800,4,9¶17104221",
	"status and remarks":  "time, in, state, out,¶1710421200, 1200.5, ok, 7,¶1710421500, 3, \"slow,¶then ok\", 8,¶1710421800, 4, ok, 9,¶",
	"Grafana units":       "\"Time\",\"in\",\"out\"¶2024-03-14 13:00:00,1.2005 kB/s,7%¶2024-03-14 13:05:00,3 B/s,8%¶2024-03-14 13:10:00,4 B/s,9%¶",
	"Grafana rows":        "Series;Time;Value¶in;1710421200;1200.5¶in;1710421500;3¶in;1710421800;4¶out;1710421200;7¶out;1710421500;8¶out;1710421800;9¶",
	"unnamed labels":      "time,way,v¶1710421200,in,1200.5¶1710421200,out,7¶1710421500,in,3¶1710421500,out,8¶1710421800,in,4¶1710421800,out,9¶",
	"staggered labels":    "time,host,v¶1710421200,in,1200.5¶1710421207,out,7¶1710421500,in,3¶1710421507,out,8¶1710421800,in,4¶1710421807,out,9¶",
	"jitter":              "time,in,out¶1710421200,1200.5,7¶1710421502,3,8¶1710421801,4,9¶",
	"Prometheus": `{"status":"success","data":{"resultType":"matrix","result":[
		{"metric":{"job":"r","way":"in"},"values":[[1710421200,"1200.5"],[1710421500,"3"],[1710421800,"4"]]},
		{"metric":{"job":"r","way":"out"},"values":[[1710421200.000,"7"],[1710421500,"8"],[1710421800,"9"]]}]}}`,
}

func TestFormsReadAlike(t *testing.T) {
	for name, text := range cleanForms {
		t.Run(name, func(t *testing.T) {
			if got := show(mustParse(t, text, Options{})); got != clean {
				t.Errorf("got  %s\nwant %s", got, clean)
			}
		})
	}
}

func TestReading(t *testing.T) {
	const wide = "t_s,CPU [%],a+b,rx 1,rx 2¶0,1,2,3,4¶60,5,6,7,¶"
	const pods = "t_s,pod,v¶0,a,1¶60,a,2¶60,b,10¶120,b,20¶180,b,30¶"
	const autumn = "time,v¶2024-10-27 01:30,1¶2024-10-27 02:00,2¶2024-10-27 02:30,3¶2024-10-27 02:00,4¶2024-10-27 02:30,5¶2024-10-27 03:00,6¶"
	minute := Options{Interval: time.Minute}
	columns := func(items ...string) Options { return Options{Columns: items} }
	sums := func(seconds time.Duration) Options { return Options{Interval: seconds * time.Second, Combine: "sum"} }
	for _, c := range []struct {
		text       string
		options    Options
		want, note string
	}{
		{"1 2 3 ¶4 5e1 6 ¶", minute, "undated 1m0s column1[1 4] column2[2 50] column3[3 6]", ""},
		{"NaN¶2¶\"\"¶4¶", minute, "undated 1m0s column1[NaN 2 NaN 4]", "late starts"},
		{"v;time¶0,5;Thu, 14 Mar 2024 13:00:00 GMT¶1,5;Thu, 14 Mar 2024 13:01:00 GMT¶", Options{}, "2024-03-14T13:00:00 1m0s v[0.5 1.5]", ""},
		{"Load,on,port¶time,101,102¶2024-01-01,1,2¶2024-01-02,3,4¶", Options{}, "2024-01-01T00:00:00 24h0m0s 101[1 3] 102[2 4]", "Skipped 1 line"},
		{"load¶1,5¶2,25¶", minute, "undated 1m0s load[1.5 2.25]", ""},
		{"a,b¶-,-¶1,2¶¶3,4¶", minute, "undated 1m0s a[1 3] b[2 4]", "Blank lines"},
		{",0,1¶0,5,6¶1,7,8¶", minute, "undated 1m0s 0[5 7] 1[6 8]", ""},
		{"slot,v¶10,1¶11,2¶12,3¶14,4¶", minute, "undated 1m0s v[1 2 3 NaN 4]", "Filled 1 missing step in 1 gap"},
		{"9,1710421200,5¶9,1710421260,6¶", Options{}, "2024-03-14T13:00:00 1m0s column3[5 6]", `"column1"`},
		{"t_s,cores,idle,link,v,V¶0,4,0,12,1,3¶1,4,0,15,2,4¶", Options{}, "undated 1s cores[4 4] idle[0 0] link[12 15] v[1 2] V (2)[3 4]", ""},
		{"time,memory,response time¶2024-01-01,1710421200,3¶2024-01-02,1710421300,2¶", Options{}, "2024-01-01T00:00:00 24h0m0s memory[1710421200 1710421300] response time[3 2]", ""},
		{"t_s,vm,x,y¶0,1,1,2¶0,2,3,4¶5,1,5,6¶5,2,7,8¶", columns("y"), "undated 5s 1/y[2 6] 2/y[4 8]", ""},
		{"t_s,k,x¶0,1,1¶0,2,3¶5,1,5¶5,2,7¶", Options{SeriesBy: []string{"K"}}, "undated 5s 1[1 5] 2[3 7]", ""},
		{"time,v¶1710421200,1¶,2¶1710421260,null¶1710421320,#DIV/0!¶1710421380,5¶", Options{}, "2024-03-14T13:00:00 1m0s v[1 NaN NaN 5]", "line 3"},
		{"t_s;v¶0;1¶1;#WERT!¶2;#¡VALOR!¶3;#N/D¶4;#ДЕЛ/0!¶5;2¶", Options{}, "undated 1s v[1 NaN NaN NaN NaN 2]", ""},
		{"t_s,v¶0,9 req/s¶1,1.2K req/s¶", Options{}, "undated 1s v[9 1200]", `"1.2K req/s" is read as 1200 req/s`},
		{",in,in,out¶,mean,max,mean¶t_s,,,¶0,1,2,3¶1,4,5,6¶", Options{}, "undated 1s in mean[1 4] in max[2 5] out mean[3 6]", ""},
		{"time,v¶03/04/2024,1¶04/04/2024,2¶", Options{DateOrder: "dmy"}, "2024-04-03T00:00:00 24h0m0s v[1 2]", ""},
		{"t_s;v¶0;1.234¶1;2.345¶", Options{Decimal: "comma"}, "undated 1s v[1234 2345]", ""},
		{"t_s;v;w¶0;1.234;0,5¶1;2.345;1¶", Options{}, "undated 1s v[1234 2345] w[0.5 1]", ""},
		{"t_s,v¶0,1¶1,2¶2,3¶3,4¶4,5¶", Options{Interval: 2 * time.Second, Combine: "sum"}, "undated 2s v[3 7 NaN]", "only in part"},
		{"t_s,v¶0,1¶0,5¶0,3¶1,2¶", Options{}, "undated 1s v[3 2]", "Merged 2 rows"},
		{"t_s,v¶0,1¶0,5¶0,3¶1,2¶", Options{Combine: "max"}, "undated 1s v[5 2]", ""},
		{"t_s,v¶0,1¶0,5¶0,4¶1,2¶", Options{Combine: "last"}, "undated 1s v[4 2]", ""},
		{"t_s,v¶0,1¶60,2¶120,3¶209,4¶271,5¶329,6¶391,7¶", minute, "undated 1m0s v[1 2 3 4 5 6 7]", "Moved 4 rows"},
		{autumn, Options{}, "2024-10-27T01:30:00 30m0s v[1 3 4 6]", "--time-zone"},
		{autumn, Options{TimeZone: "Europe/Rome"}, "2024-10-26T23:30:00 30m0s v[1 2 3 4 5 6]", ""},
		{"time,v¶2024-03-31 01:30,1¶2024-03-31 03:00,2¶", Options{TimeZone: "Europe/Rome"}, "2024-03-31T00:30:00 30m0s v[1 2]", ""},
		{wide, columns("cpu [%]", "A+B"), "undated 1m0s CPU [%][1 5] a+b[2 6]", ""},
		{wide, columns("load=CPU [%]", "rx=rx 1 + rx 2"), "undated 1m0s load[1 5] rx[7 NaN]", `of "rx"`},
		{wide, columns("rx*"), "undated 1m0s rx 1[3 7] rx 2[4 NaN]", ""},
		{pods, columns("all=*"), "undated 1m0s all[1 12 NaN NaN]", ""},
		{pods + "240,b,40¶300,b,50¶", columns("all=*"), "undated 1m0s all[1 12 20 30 40 50]", ""},
		{pods + "240,a,4¶240,b,40¶", columns("all=*"), "undated 1m0s all[1 12 NaN NaN 44]", ""},
		{"t_s,pod,v¶0,a,1¶1,a,1¶1,b,2¶2,a,1¶2,b,2¶3,a,1¶3,b,2¶", sums(2), "undated 2s a[2 2] b[NaN 4]", "only in part"},
		{"t_s,v¶0,1¶1,1¶2,¶3,1¶4,1¶5,1¶", sums(2), "undated 2s v[2 NaN 2]", "only in part"},
		{"t_s,v¶0,2¶1,2¶2,2¶3,2¶5,2¶6,2¶7,2¶8,2¶9,2¶", sums(10), "undated 10s v[20]", "Scaled up"},
		{"t_s,v¶0,1¶1,1¶2,1¶7,1¶13,1¶13,1¶21,1¶", sums(10), "undated 10s v[4 2 NaN]", "only in part"},
		{"cpu_time_ns,v¶1500000000000,1¶1500700000000,2¶1501400000000,3¶", minute, "undated 1m0s cpu_time_ns[1.5e+12 1.5007e+12 1.5014e+12] v[1 2 3]", ""},
		{"disk_time,time,v¶1500000000,2024-01-01,1¶1500700000,2024-01-02,2¶", Options{}, "2024-01-01T00:00:00 24h0m0s v[1 2]", `other times: "disk_time"`},
		{"ingested_at,date,host,v¶1710421207,2024-01-01,a,1¶1710421209,2024-01-01,b,2¶1710421307,2024-01-02,a,3¶1710421309,2024-01-02,b,4¶", Options{},
			"2024-01-01T00:00:00 24h0m0s a[1 3] b[2 4]", `other times: "ingested_at"`},
		{"t_s,boot_time,v¶0,1700000000,1¶1,1700000000,2¶2,1700000000,3¶", Options{}, "undated 1s v[1 2 3]", `other times: "boot_time"`},
		{"t_s,flow,target,metric,source,service¶0,1,2,3,4,5¶1,1,2,3,4,5¶", Options{}, "undated 1s flow[1 1] target[2 2] metric[3 3] source[4 4] service[5 5]", ""},
		{"t_s,source,target,v¶0,1,1,1¶0,1,2,2¶0,2,1,3¶0,2,2,4¶1,1,1,5¶1,1,2,6¶1,2,1,7¶1,2,2,8¶", columns("1/2"), "undated 1s 1/2[2 6]", ""},
		{"t_s,link,v¶0,80,1¶1,80,2¶", Options{}, "undated 1s v[1 2]", `"link"`},
		{"t_s,link,v¶0,80,1¶1,80,2¶", columns("Link", "all=v+link"), "undated 1s link[80 80] all[81 82]", ""},
		{"t_s,ip,v¶0,192.168.100.101,1.234¶1,192.168.100.101,2.345¶", Options{}, "undated 1s v[1.234 2.345]", `"ip"`},
		{"t_s;v¶0;1.100.200.250¶1;1.100.200.999¶2;1.100.200.998¶", Options{}, "undated 1s v[1100200250 1100200999 1100200998]", ""},
		{"3¶1,5¶2,25¶", Options{Interval: time.Minute, Decimal: "comma"}, "undated 1m0s column1[3 1.5 2.25]", ""},
		{"7,5¶2,25¶", Options{Interval: time.Minute, Decimal: "point"}, "undated 1m0s column1[7 2] column2[5 25]", ""},
		{"1710421200,5¶1710421260,6¶", minute, "2024-03-14T13:00:00 1m0s column2[5 6]", ""},
		{"0,12,1710421200,5¶0,12,1710421260,6¶", Options{}, "2024-03-14T13:00:00 1m0s column4[5 6]", `"column1", "column2"`},
		{pods, columns("pod=a"), "undated 1m0s a[1 2]", ""},
		{"t_s,v,w¶0,1,2¶1,oops,3¶", columns("w"), "undated 1s w[2 3]", ""},
		{"t_s,\"a\x1b[2J¶b\"¶0,1¶1,2¶", Options{}, "undated 1s a [2J b[1 2]", ""},
	} {
		table, err := Parse("f.csv", lines(c.text), c.options)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := show(table); got != c.want || !strings.Contains(strings.Join(table.Notes, " "), c.note) {
			t.Errorf("%s:\ngot  %s %q\nwant %s %q", c.text, got, table.Notes, c.want, c.note)
		}
	}
}

func TestRefusals(t *testing.T) {
	const matrix = `{"data":{"resultType":"matrix","result":`
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"t_s,v¶0,1¶1,12 Mb¶", Options{}, `f.csv line 3, column "v": "12 Mb" is not a number`},
		{"t_s,v¶0,about 1¶1,2¶2,3¶", Options{}, `line 2, column "v"`},
		{"t_s,v¶0,1¶1,0x10¶2,3¶", Options{}, `"0x10" is not a number`},
		{"t_s;v¶0;1.5¶1;2,5¶", Options{}, `line 3, column "v": "2,5" is not a number if the decimal mark`},
		{"t_s;v¶0;1.234¶1;2.345¶", Options{}, "--decimal point or --decimal comma"},
		{"t_s,v¶0,\"1,234\"¶1,987¶", Options{}, "--decimal point or --decimal comma"},
		{"time,v¶03/04/2024,1¶04/04/2024,2¶", Options{}, "--date-order dmy or --date-order mdy"},
		{"time,v¶2024-02-30,1¶2024-03-01,2¶", Options{}, `line 2, column "time": "2024-02-30" is not a date`},
		{"time,v¶soon,1¶2024-03-01,2¶2024-03-02,3¶", Options{}, `line 2, column "time": "soon"`},
		{"time,v¶2024-03-01 10:00 IST,1¶2024-03-01 11:00 IST,2¶", Options{}, "is not a date and time"},
		{"time,v¶2024-03-01T10:00Z,1¶2024-03-01T11:00,2¶", Options{}, "do not both name a time zone"},
		{"time,v¶1.71042E+12,1¶1.71042E+12,2¶", Options{}, "a spreadsheet has rounded"},
		{"time,v¶10:00,1¶10:05,2¶", Options{}, "without a date"},
		{"time,v¶0,1¶5,2¶", Options{}, "no stated unit"},
		{"hour,v¶0,1¶1,2¶2,3¶0,4¶", Options{}, "starts the count again"},
		{"a,b¶1,2¶3,4¶", Options{}, "--interval"},
		{"1,5¶2,25¶", Options{Interval: time.Hour}, `line 1: "1,5" may be one number or two columns`},
		{"3¶1,5¶2,25¶", Options{Interval: time.Hour}, `line 2: "1,5" may be one number or two columns`},
		{"t_s,k,x¶0,1,1¶0,2,3¶5,1,5¶5,2,7¶", Options{}, `--series-by "k"`},
		{"t_s,a,b¶0,1,2¶1,3¶2,4,5¶", Options{}, "line 3, column 3: the row has 2 cells"},
		{"t_s,a¶0,1¶1,2¶2,3,5¶", Options{}, "line 4, column 3: the row has 3 cells"},
		{"host,t_s,v¶a,0,1¶a,1,2¶a,2,3¶b,0¶b,1¶", Options{}, "line 5, column 3"},
		{"t_s,v,remark¶0,1,¶1,2,\"oh¶2,3,¶3,4,¶", Options{}, "line 3, column 3: a quotation mark"},
		{"host,2024-01-01,2024-01-02,2024-01-03¶a,1,2,3¶b,4,5,6¶", Options{Interval: time.Hour}, "transpose"},
		{"time,v¶", Options{}, "no rows of numbers"},
		{"time,v¶2024-01-01,1¶", Options{}, "only one time"},
		{"t_s,internet¶0,1¶1,2¶", Options{Columns: []string{"intrenet"}}, `did you mean "internet"?`},
		{"t_s,v¶0,1¶1,2¶", Options{Columns: []string{"v", "V"}}, "twice"},
		{"t_s,v¶0,1¶1,2¶", Options{Combine: "median"}, "--combine"},
		{"t_s,v¶0,1¶1,2¶", Options{TimeZone: "Mars/Base"}, "--time-zone"},
		{"time,v¶2014-01-01,1¶2024-01-01,2¶", Options{Interval: time.Second}, "limit of 10000000 steps"},
		{"t_s" + strings.Repeat(",1", maxColumns), Options{}, "limit of 100000 columns"},
		{strings.Repeat("1\n", maxRows+1000), Options{}, "limit of 10000000 rows"},
		{strings.Repeat("[", 20_000), Options{}, "exceeded max depth"},
		{`{"status":"error","error":"bad query"}`, Options{}, "bad query"},
		{`{"nodes":[]}`, Options{}, "not a Prometheus query_range reply"},
		{`{"data":{"resultType":"scalar","result":[1,"2"]}}`, Options{}, "/api/v1/query_range"},
		{matrix + `[]}}`, Options{}, "no series matched"},
		{matrix + `[{"values":[¶  [1710421200,"x"]]}]}}`, Options{}, "line 2, column 3"},
		{matrix + `¶[{"values":`, Options{}, "line 2, column 11: the JSON is damaged or cut off"},
	} {
		_, err := Parse("f.csv", lines(c.text), c.options)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s:\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestLateDecimalIsNoID(t *testing.T) {
	table := mustParse(t, "link,v¶"+strings.Repeat("80,1¶", sampleRows)+"80.5,1¶", Options{Interval: time.Minute})
	if c := table.Columns[0]; c.Name != "link" || c.Values[sampleRows] != 80.5 {
		t.Errorf("got %s", show(table))
	}
}

func TestFilledHoldsShortGapsOnly(t *testing.T) {
	nan := math.NaN()
	values := []float64{nan, 1, nan, nan, nan, 2, nan, nan, nan, nan, 3, nan}
	table := &Table{Step: time.Hour, Columns: []Column{{Values: slices.Clone(values)}}}
	if got, want := fmt.Sprint(table.Filled(0)), "[NaN 1 1 1 1 2 NaN NaN NaN NaN 3 3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if fmt.Sprint(table.Columns[0].Values) != fmt.Sprint(values) {
		t.Error("Filled changed the table")
	}
}

func TestIndex(t *testing.T) {
	table := mustParse(t, cleanForms["old Mac line ends"], Options{TimeZone: "Europe/Rome"})
	for at, want := range map[string]int{
		"2": 2, "2024-03-14 13:05": 1, "2024-03-14T12:01:00Z": 1, "1710417600": 0,
		"3": -1, "-1": -1, "2024-03-14 13:11": -1, "2024-03-13": -1, "noon": -1,
	} {
		if got, err := table.Index(at); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("Index(%q) = %d, %v; want %d", at, got, err, want)
		}
	}
}

func TestOnlyListsTheChoices(t *testing.T) {
	_, err := mustParse(t, cleanForms["plain"], Options{}).Only()
	if err == nil || !strings.Contains(err.Error(), `("in", "out"); choose one with --columns`) {
		t.Errorf("got %v", err)
	}
	if _, err := mustParse(t, cleanForms["plain"], Options{Columns: []string{"out"}}).Only(); err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range cleanForms {
		f.Add(lines(text), "", uint8(0))
		f.Add(lines(text), "all=in+o*", uint8(7))
	}
	for _, text := range []string{
		ones("2024-01", "2024-02", "2024-04"), ones("2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"),
		ones(every(in2024(1, 1), in2024(1, 20), day, time.DateOnly, working)...), "year,month,day,v¶2024,2,28,1¶2024,2,29,1¶",
		twoRows("#default,a,,,¶,result,table,_time,_value¶,,0,T0,1¶¶,result,table,_time,cpu¶,,1,T1,5m¶"),
	} {
		f.Add(lines(text), "", uint8(0))
		f.Add(lines(text), "", uint8(194))
	}
	f.Fuzz(func(t *testing.T, data []byte, columns string, flags uint8) {
		o := Options{
			Columns:    strings.Fields(columns),
			Interval:   time.Duration(flags&1) * time.Hour,
			TimeZone:   []string{"", "Europe/Rome"}[flags>>1&1],
			DateOrder:  []string{"", "dmy"}[flags>>2&1],
			TimeColumn: []string{"", "none", "in", "time"}[flags>>3&3],
			SeriesBy:   [][]string{nil, {"out"}}[flags>>5&1],
			Gaps:       []string{"", GapsZero, GapsHold, ""}[flags>>6],
			Combine:    []string{"", "sum"}[flags>>6&1],
		}
		if flags>>6 == 3 && o.Interval == 0 {
			o.Interval = 2 * day
		}
		table, err := Parse("f", data, o)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Errorf("the error is not one plain line: %q", err)
			}
			return
		}
		for i, c := range table.Columns {
			if table.Step <= 0 || len(table.Filled(i)) != table.Len() || math.IsNaN(c.Mean-c.Mean) {
				t.Errorf("column %q breaks the table's promises", c.Name)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		data := []byte("time,in,out,cpu\n")
		for i := range rows {
			data = time.Unix(1_700_000_000+int64(i)*10, 0).UTC().AppendFormat(data, time.RFC3339)
			data = fmt.Appendf(data, ",%.3f,%d,%.2f\n", 5000+4000*math.Sin(float64(i)), i*7919%100_000, float64(i%9973)/100)
		}
		b.Run(fmt.Sprint(rows, "rows"), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := Parse("f", data, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestUnfilledNotesLeaveOutOnlyTheFilling(t *testing.T) {
	table, err := Parse("a.csv", []byte("minute,v\n1,1\n0,1\n2,2\n4,3\n"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := table.UnfilledNotes(); len(table.Notes) != 2 || len(got) != 1 || !strings.Contains(got[0], "sorted") {
		t.Errorf("%q of %q", got, table.Notes)
	}
}
