package suspect

import (
	"math"
	"slices"
)

// giantTimes is the ladder's last step, which no real load takes and comes back from.
const giantTimes = 4e5

// giants finds a meter that gave nonsense for long enough to make a level, and then
// recovered. They are samples that are giantTimes the size of the latest, of every
// other but the mostStrays largest, and of 1, since an idle series may be mere rounding.
type giants struct {
	sizes      greatest
	candidates []sample
}

// add takes the latest sample, and adds the giants to some suspect rows, which stay in order.
func (g *giants) add(latest sample, rows []int) []int {
	size := math.Abs(latest.value)
	if g.sizes.add(size) && size > giantTimes {
		g.candidates = append(g.candidates, latest)
		g.candidates = slices.DeleteFunc(g.candidates, func(s sample) bool {
			return math.Abs(s.value) <= giantTimes*g.sizes[mostStrays]
		})
	}
	if g.sizes[mostStrays] == 0 || len(g.candidates) == 0 {
		return rows
	}
	for _, s := range g.candidates {
		if math.Abs(s.value) > giantTimes*size {
			rows = append(rows, s.row)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
