package cartpole

import (
	"math"
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/store/runfolder"
)

func TestThePicturesShowOneEpisode(t *testing.T) {
	file, err := runfolder.ReadPolicy("../../cli/command/testdata/format1/cartpole")
	if err != nil {
		t.Fatal(err)
	}
	pictures, err := (&scenario{seed: 1}).Illustrate(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	angles := pictures[0].Chart.Series
	linear := angles[1].Y
	coin := angles[2].Y
	if last := math.Abs(coin[len(coin)-1]); len(linear) != cartpole.MaxSteps || linear[0] != angles[0].Y[0] || last < 8 || last > 12 {
		t.Errorf("the rule lasts %d steps, and the coin ends at %v degrees", len(linear), last)
	}
}
