package suspect

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// spoilt returns an ordinary series with some runs of other values, of which one may end it.
func spoilt(rows int, rng *random.Source) []float64 {
	kinds := []string{"steady", "deep nights", "signed", "constant", "zero", "mostly zero", "solar"}
	values := generate(rows, ordinary[kinds[rng.IntN(len(kinds))]])
	for range rng.IntN(20) {
		x := []float64{nan, nan, 0, -1, 40, 400, 1e4, 1e6, wrapped, -wrapped}[rng.IntN(10)]
		length := min([]int{1, 1, 1, 1, 2, 3, 4, 13, 25, 40}[rng.IntN(10)], rows)
		from := min(rng.IntN(rows), rows-length)
		copy(values[from:], slices.Repeat([]float64{x}, length))
	}
	if rest := rows / 8; rng.IntN(4) == 0 { // two weekends, of which the last may be longer
		clear(values[rest : 2*rest])
		clear(values[rows-rest-rng.IntN(rest+1):])
	}
	return values
}

func TestONNXRuntimeJudgesAsWeDo(t *testing.T) {
	onnxtest.Require(t)
	g := &onnx.Graph{Doc: "The rules for suspect samples."}
	shape := []onnx.Dim{{Name: "rows"}, {Name: "series"}}
	values := g.Input("values", onnx.Float64, shape, "Series.")
	screened, onArrival := Export(values)
	g.Output("screened", screened, shape, "In hindsight.")
	g.Output("on_arrival", onArrival, shape, "On arrival.")
	g.Output("alive", ExportAlive(values, screened).As(onnx.Float64), []onnx.Dim{{Size: 1}, {Name: "series"}}, "1 if alive.")

	const series = 100
	rng := random.New(1, "test")
	var feeds []onnxtest.Tensors
	var wanted []map[string][]float64
	for _, rows := range []int{1, 2, 5, 7, 23, 24, 90, 400} {
		given := make([]float64, rows*series)
		want := map[string][]float64{"screened": slices.Clone(given), "on_arrival": slices.Clone(given), "alive": make([]float64, series)}
		for j := range series {
			column := spoilt(rows, &rng)
			h := Review(column)
			final := Without(column, h.Rows())
			first := Without(column, h.OnArrival)
			for row, x := range column {
				given[row*series+j] = x
				want["screened"][row*series+j] = final[row]
				want["on_arrival"][row*series+j] = first[row]
			}
			if measured, believed := PulseOf(column), PulseOf(final); !measured.Ended() && !believed.Stuck() {
				want["alive"][j] = 1
			}
		}
		feeds = append(feeds, onnxtest.Tensors{"values": onnxtest.Of(given, rows, series)})
		wanted = append(wanted, want)
	}
	for i, got := range onnxtest.Run(t, g, feeds...) {
		for name, want := range wanted[i] {
			onnxtest.Match(t, fmt.Sprintf("%s in case %d", name, i), got[name], want, 1)
		}
	}
}
