package task

import (
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/store/config"
)

// firstWithCalendars is the first format of runs whose series may follow a calendar.
const firstWithCalendars = 2

// ReadSeries parses a user's series. That of an earlier run keeps the rows that it had then.
func ReadSeries(file config.File, o series.Options) (*series.Table, error) {
	if file.StoredBefore(firstWithCalendars) {
		return series.ParseEven(file.Name(), file.Text, o)
	}
	return series.Parse(file.Name(), file.Text, o)
}
