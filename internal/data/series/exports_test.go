package series

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Two times, a minute apart.
const t0, t1 = "2024-05-01T00:00:00Z", "2024-05-01T00:01:00Z"

// twoRows fills in T0 and T1.
func twoRows(text string) string { return strings.NewReplacer("T0", t0, "T1", t1).Replace(text) }

func TestExportsAreRead(t *testing.T) {
	const (
		rx        = ",result,table,_time,_value,_field,host¶,,0,T0,1,rx,a¶,,0,T1,2,rx,a¶"
		annotated = "#group,false,false,false,false,true,true¶#datatype,string,long,dateTime:RFC3339,double,string,string¶#default,_result,,,,,¶" + rx
		status    = "¶#datatype,string,long,dateTime:RFC3339,string,string,string¶,result,table,_time,_value,_field,host¶,,1,T0,200,code,a¶,,1,T1,500,code,a¶"
	)
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{text: annotated + status, want: "_value[1 2]"},
		{text: rx + "¶,result,table,_time,_value,_field,host¶,,1,T0,up,state,a¶,,1,T1,up,state,a¶", want: "_value[1 2]"},
		{text: rx + "¶,result,table,host,_field,cpu,_value,_time¶,,1,a,idle,0,3,T0¶,,1,a,idle,0,4,T1¶,,2,a,idle,1,5,T0¶,,2,a,idle,1,6,T1¶", want: "rx[1 2] idle/0[3 4] idle/1[5 6]"},
		{text: annotated + "¶#default,max,,,,rx,b¶,result,table,_time,_value,_field,host¶,,0,T0,3,,¶,,0,T1,4,,¶", want: "a[1 2] b[3 4]"},
		{text: annotated + "¶#default,max,,,7,,¶,result,table,_time,_value,_field,host¶,,0,T0,,rx,a¶,,0,T1,4,rx,a¶", want: "_result[1 2] max[7 4]"},
		{text: strings.ReplaceAll(rx+",,1,T0,3,tx,a¶,,1,T1,4,tx,a¶,,1,20", ",", ";"), want: "rx[1 2] tx[3 4]"},
		{text: ",result,table,_time,in¶,,0,T0,1¶,,0,T1,2¶¶,result,table,_time,out¶,,1,T0,3¶,,1,T1,4¶", want: "in[1 2] out[3 4]"},
		{text: "result,table,_time,_value,port¶_result,0,T0,1,80¶_result,0,T1,2,80¶_result,1,T0,3,443¶_result,1,T1,4,443¶", want: "80[1 2] 443[3 4]"},

		{text: "time,cpu,memory¶T0,500m,512Mi¶T1,2,1Gi¶", want: "cpu[0.5 2] memory[536870912 1073741824]"},
		{text: "time,a,b¶T0,250000000n,129M¶T1,1500u,1G¶", want: "a[0.25 0.0015] b[129000000 1000000000]"},
		{text: "time,a,b¶T0,1,200m¶T1,1500m,300m¶", want: "a[1 1.5] b[0.2 0.3]"},
		{text: "time,AGE,rat,used¶T0,5m,4G,1Ki¶T1,6m,5G,2Ki¶", want: "used[1024 2048]"},
		{text: "time,a,v¶T0,5m,1¶T1,6m,2¶", want: "v[1 2]"},
		{text: "time,a¶T0,5m¶T1,6m¶", options: Options{Units: "kubernetes"}, want: "a[0.005 0.006]"},
		{text: "time,a¶T0,950k¶T1,1.2M¶", want: "a[950000 1200000]"},
		{text: "time,a¶T0,2k¶T1,1999500m¶", want: "a[2000 1999.5]"},
		{text: "time,a¶T0,2k¶T1,500m¶", options: Options{Units: "kubernetes"}, want: "a[2000 0.5]"},
		{text: "time,depth¶T0,5 m¶T1,6 m¶", want: "depth[5 6]"},
		{text: "time,1m,5m,15m¶T0,1,2,3¶T1,4,5,6¶", want: "1m[1 4] 5m[2 5] 15m[3 6]"},
		{text: "1m,5m¶1,2¶4,5¶", options: Options{Interval: time.Minute}, want: "1m[1 4] 5m[2 5]"},
		{text: "cpu¶500m¶1¶2¶", options: Options{Interval: time.Minute}, want: "cpu[0.5 1 2]"},
		{text: "NAME CPU(cores)¶a 1m¶b 2m¶NAME CPU(cores)¶a 3m¶b 4m¶", options: Options{Interval: time.Minute}, want: "a[0.001 0.003] b[0.002 0.004]"},

		{text: "time,v¶T0,500 mB/s¶T1,1.5 kB/s¶", want: "v[0.5 1500]"},
		{text: "time,v¶T0,250 µp/s¶T1,3 p/s¶", want: "v[0.00025 3]"},
		{text: "time,v¶T0,500 mreq/s¶T1,1.5 req/s¶", want: "v[0.5 1.5]"},
		{text: "time,cpu¶T0,<unknown>¶T1,500m¶", want: "cpu[NaN 0.5]"},
		{text: "time,v¶T0,900 req/m¶T1,1.2K req/m¶", want: "v[900 1200]"},
		{text: "time,v¶T0,2 ops/s¶T1,3M ops/s¶", want: "v[2 3000000]"},

		{text: "Traffic¶T0,1¶T1,2¶", want: "column2[1 2]"},
		{text: "Traffic¶2024-05-01,1¶2024-05-02,2¶", want: "column2[1 2]"},
		{text: "Traffic¶1710421200,1¶1710421260,2¶", want: "column2[1 2]"},
		{text: "Traffic¶1,5,7¶2,6,8¶", options: Options{Interval: time.Minute}, want: "column1[1 2] column2[5 6] column3[7 8]"},
		{text: "Traffic¶time,v¶T0,1¶Traffic¶TIME,V¶T1,2¶", want: "v[1 2]"},
	} {
		table, err := Parse("f", lines(twoRows(c.text)), c.options)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := show(table); !strings.HasSuffix(got, "0s "+c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestFaultyExportsAreNamed(t *testing.T) {
	const rx = ",result,table,_time,_value¶,,0,T0,1¶,,0,T1,2¶¶"
	for text, want := range map[string]string{
		rx + "#datatype,string,long¶,error,reference¶,out of memory,576¶": `line 7: InfluxDB's answer ends in an error: "out of memory"`,
		rx + ",result,table,_time,_value,host¶,,1,T0,1,a¶,,1,T1,2x,a¶":    `line 7, column "_value": "2x"`,
		rx + ",result,table,_time,_value,host¶,,1,T0,1¶,,1,T1,2,a¶":       "line 6: the row has 5 cells",
		"time,v¶T0,5m¶T1,6m¶":                                               "--units kubernetes",
		"time,visitors¶T0,950k¶T1,1.2m¶":                                    `line 3, column "visitors": "1.2m" may be millions or thousandths, beside "950k" on line 2; write M`,
		"time,memory¶T0,2m¶T1,950000¶":                                      "may be millions",
		"time,memory¶T0,512m¶T1,2G¶":                                        "may be millions",
		"time,downtime¶T0,7¶T1,5m¶":                                         `"5m" is not a number`,
		"time,v¶T0,1¶T1,1.7e308¶":                                           "past the limit of 1e+300",
		"time,duration¶T0,5¶T1,6m¶":                                         `"6m" is not a number`,
		"time,v¶T0,5 req/s¶T1,6 req/m¶":                                     "in the unit of",
		"time,v¶T0,1¶Time,w¶T1,2¶":                                          `line 3: "Time,w" is a second header, unlike that on line 1`,
		"time,v¶Time,w,x¶T0,1¶T1,2¶":                                        "line 2: \"Time,w,x\" is a second header",
		"time,v¶T0,1¶Time,w,x¶T1,2¶":                                        "line 3: \"Time,w,x\" is a second header",
		"time,v,w¶T0,1,2¶time,v¶T1,2,3¶":                                    "line 3: \"time,v\" is a second header",
		"time,v¶T0,1¶T1,1¶time,v,w¶T0,2,3¶T1,2,3¶2024-05-01T00:02:00Z,2,3¶": "line 4: \"time,v,w\" is a second header",
		"T0,1¶T1,2¶time,v¶2024-05-01T00:02:00Z,2¶":                          "line 3: \"time,v\" is a header among the rows",
		"time,host,v¶T0,a,1¶T0,b,1¶when,node,load¶T1,a,2¶T1,b,2¶":           "line 4: \"when,node,load\" is a second header",
	} {
		if _, err := Parse("f", lines(twoRows(text)), Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestRatesKnowTheirPeriod(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"time,v¶T0,5 req/m¶T1,6 req/m¶":      time.Minute,
		"time,v¶T0,5 rpm¶T1,6 rpm¶":          time.Minute,
		"time,v¶T0,5 ops/s¶T1,6 ops/s¶":      time.Second,
		"time,load (req/min)¶T0,5¶T1,6¶":     time.Minute,
		"time,requests_per_hour¶T0,5¶T1,6¶":  time.Hour,
		"time,requestsPerMinute¶T0,5¶T1,6¶":  time.Minute,
		"time,v¶UTC,req/m¶T0,5¶T1,6¶":        time.Minute,
		"time,rate(requests[1m])¶T0,5¶T1,6¶": 0,
		"time,upper¶T0,5¶T1,6¶":              0,
		"time,host,v¶T0,eu/m,5¶T1,eu/m,6¶":   0,
	} {
		if got := mustParse(t, twoRows(text), Options{}).Columns[0].Per; got != want {
			t.Errorf("%s: per %v, want %v", text, got, want)
		}
	}
}
