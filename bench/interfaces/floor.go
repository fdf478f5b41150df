package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"strconv"
	"time"
)

// parsing returns how long the standard library takes to go through JSON, XML or CSV.
// It builds nothing, and stops at the first thing that it cannot read.
func parsing(text []byte) time.Duration {
	start := time.Now()
	reader := bytes.NewReader(text)
	switch {
	case bytes.HasPrefix(text, []byte("{")):
		var value json.RawMessage
		for decoder := json.NewDecoder(reader); decoder.Decode(&value) == nil; {
			continue
		}
	case bytes.HasPrefix(text, []byte("<")):
		var err error
		for decoder := xml.NewDecoder(reader); err == nil; {
			_, err = decoder.Token()
		}
	default:
		rows := csv.NewReader(reader)
		rows.ReuseRecord = true
		for row, err := rows.Read(); err == nil; row, err = rows.Read() {
			for _, cell := range row {
				_, _ = strconv.ParseFloat(cell, 64)
			}
		}
	}
	return time.Since(start)
}
