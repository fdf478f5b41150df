package vecenv

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestScaledActionsSpanTheirBoundsAndStayWithin(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		low := rapid.Float32Range(-1e6, 1e6).Draw(t, "low")
		d := Description{Low: []float32{low}, High: []float32{low + rapid.Float32Range(0, 1e6).Draw(t, "width")}}
		x := rapid.Float32Range(-1, 1).Draw(t, "x")
		scaled := d.Scale([]float32{x})
		width := float64(d.High[0]) - float64(low)
		rounding := 1e-6*(math.Abs(float64(low))+width) + 1e-30
		if want := float64(low) + width*(float64(x)+1)/2; scaled[0] < low || scaled[0] > d.High[0] || !(math.Abs(float64(scaled[0])-want) <= rounding) {
			t.Fatalf("%v, want %v", scaled, want)
		}
		d.Unscale(scaled)
		if !(math.Abs(float64(scaled[0]-x))*width <= 4*rounding) {
			t.Fatalf("it comes back as %v", scaled)
		}
	})
}

func TestADescriptionTravelsWhole(t *testing.T) {
	for _, text := range []string{
		`{"observations": 2, "actions": 6}`,
		`{"observations": 2, "actions": 6, "form": {"port": 1, "rates": [0]}, "sizes": [2, 3], "starts": [0, -1], "layout": "x, y"}`,
	} {
		var sent, received Description
		if err := json.Unmarshal([]byte(text), &sent); err != nil {
			t.Fatal(err)
		}
		if err := codec.Unmarshal(codec.Marshal(sent), &received); err != nil || !reflect.DeepEqual(sent, received) {
			t.Errorf("%s arrived as %+v: %v", text, received, err)
		}
	}
}
