//go:build unix

package outside_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/sim/external"
)

// BenchmarkProtocol steps a program whose own simulator costs next to nothing.
func BenchmarkProtocol(b *testing.B) {
	self, _ := os.Executable()
	set, err := external.Open(b.Context(), external.Program{Simulator: fmt.Sprintf("'%s' fake", self), Timeout: time.Minute}, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer set.Close()
	for _, n := range []int{2, 64} {
		b.Run(fmt.Sprint(n, " copies"), func(b *testing.B) {
			copies := make([]int, n)
			seeds := make([]uint64, n)
			actions := make([]float32, n)
			for i := range copies {
				copies[i] = i
			}
			for step := 0; b.Loop(); step++ {
				if step%100 == 0 {
					err = set.Reset(copies, seeds)
				}
				if err == nil {
					_, err = set.Step(copies, actions)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
