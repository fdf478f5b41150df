package forecast

import "time"

// Seasons are the rows after which a series may repeat: a short period such as a
// day, and a long one such as a week. Both are 0 if there is none.
type Seasons struct {
	Short int `json:"short"`
	Long  int `json:"long"`
}

const (
	daysInWeek = 7
	// leastDay is the fewest rows that make a day a better season than a week.
	leastDay = 7
)

// SeasonsOf returns those of a calendar, from the rows in its day, week and year.
// Any of these may be 0.
func SeasonsOf(day, week, year int) Seasons {
	switch {
	case day >= leastDay:
		return Seasons{Short: day, Long: week}
	case week > 1:
		return Seasons{Short: week, Long: daysInWeek * week}
	case year > 1:
		return Seasons{Short: year, Long: daysInWeek * year}
	}
	return Seasons{}
}

// Seasons returns those of the client's calendar. With even steps they are a day
// and a week, or a week if a day has too few rows, and 0 if neither is a useful
// whole number of steps.
func (c *Client) Seasons() Seasons {
	if c.Calendar != (Seasons{}) {
		return c.Calendar
	}
	for _, period := range []time.Duration{24 * time.Hour, daysInWeek * 24 * time.Hour} {
		rows := int(period / c.Step)
		if period%c.Step == 0 && rows >= leastDay {
			return Seasons{Short: rows, Long: daysInWeek * rows}
		}
	}
	return Seasons{}
}

// Season returns the rows in the short season.
func (c *Client) Season() int { return c.Seasons().Short }
