package forecast

import (
	"slices"
	"testing"
)

func TestStretchesEndAtGapsAndAtTheTest(t *testing.T) {
	c := &Client{Columns: []Column{{Values: []float64{1, 2, 3, 4, 5, 6, 7}}}, Train: 5, Starts: []int{2, 6}}
	want := [][]float64{{1, 2}, {3, 4, 5}}
	same := func(part *Client, values []float64) bool {
		return part.Train == len(values) && slices.Equal(part.Columns[0].Values, values)
	}
	if parts := c.Stretches(); !slices.EqualFunc(parts, want, same) {
		t.Errorf("got %d stretches, of which the first is %+v", len(parts), parts[0])
	}
}
