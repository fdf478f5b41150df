package series_test

import (
	"fmt"
	"log"

	"github.com/troupe/troupe/data/series"
)

func Example() {
	const text = "time;in;out\n2024-03-01 00:00;1,5;7\n2024-03-01 00:05;2,5;8\n2024-03-01 00:10;;9\n2024-03-01 00:15;4,5;6\n"
	table, err := series.Parse("load.csv", []byte(text), series.Options{Columns: []string{"in"}})
	if err != nil {
		log.Fatal(err)
	}
	column, err := table.Only()
	fmt.Println(table.Len(), table.Step, table.Time(3), err)
	fmt.Println(table.Columns[column].Values, table.Filled(column), table.Suspects(column))
	// Output:
	// 4 5m0s 2024-03-01 00:15:00 +0000 UTC <nil>
	// [1.5 2.5 NaN 4.5] [1.5 2.5 2.5 4.5] []
}

func ExampleColumn() {
	const text = "time,requests_per_minute,errors\n2024-03-01 00:00,600,1\n2024-03-01 00:05,660,2\n"
	table, err := series.Parse("load.csv", []byte(text), series.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range table.Columns {
		fmt.Println(column.Name, column.Per, column.Values)
	}
	// Output:
	// requests_per_minute 1m0s [600 660]
	// errors 0s [1 2]
}

func ExampleRead() {
	_, err := series.Read("missing.csv", series.Options{})
	fmt.Println(err)
	// Output: missing.csv: no such file or directory
}
