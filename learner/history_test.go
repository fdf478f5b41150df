package learner

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTheRecordIsReadAsItGrows(t *testing.T) {
	dir := t.TempDir()
	text := `{"round":0,"seconds":0.5,"steps":8,"loss":"NaN","rows:a":3,"actors":2,"tickets":{"used":1},"malformed_reports":0}` +
		"\r\n\n\x00\x00\x00\n[1]\n" + `{"round":1,"seconds":1,"st`
	var lines []Line
	var offset int64
	for _, more := range []string{"", `eps":16}`, "\n"} {
		text += more
		err := os.WriteFile(filepath.Join(dir, metricsFile), []byte(text), 0o666)
		if err == nil {
			offset, err = ReadLines(dir, offset, func(l Line) { lines = append(lines, l) })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(lines); got != "[{0 0.5 2 [{loss NaN} {steps 8}]} {1 1 0 [{steps 16}]}]" || offset != int64(len(text)) {
		t.Error(got, offset)
	}
}
