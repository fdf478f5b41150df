package codec

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/random/randomtest"
)

type document struct {
	Name    string
	Weights Floats
	Sums    Vector[float64]
	Allowed Vector[bool]
	Parts   []struct{ Data []byte }
	Next    *struct{ Counts []int }
}

func TestRoundTrip(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		want := rapid.Make[document]().Draw(t, "document")
		var got document
		var tail int
		if err := Unmarshal(Marshal(want, 7), &got, &tail); err != nil || tail != 7 {
			t.Fatal(tail, err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestTensorsAreLittleEndian(t *testing.T) {
	if got := Marshal(Floats{1}); !bytes.Equal(got, []byte{0xc4, 4, 0, 0, 0x80, 0x3f}) {
		t.Errorf("% x", got)
	}
}

func TestBoundsAreCheckedFirst(t *testing.T) {
	for data, want := range map[string]string{
		"\xc6\x7f\xff\xff\xff":         "unexpected EOF",
		"\xdd\x7f\xff\xff\xff":         "more than 262144 values",
		"\xc9\x7f\xff\xff\xff\x01":     "extension",
		strings.Repeat("\x91", 10_000): "nested more than 16 deep",
		"\xc0\xc0":                     "bytes follow the end",
	} {
		if err := Unmarshal([]byte(data), new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.8q: got %v, want %q", data, err, want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(Marshal(document{Name: "a", Weights: Floats{1, 2}, Allowed: Vector[bool]{true}, Parts: make([]struct{ Data []byte }, 2)}))
	f.Add([]byte("\x81\xa7Weights\xc6\x7f\xff\xff\xfc"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_ = Unmarshal(data, new(document))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20+100*uint64(len(data)) {
			t.Errorf("%d bytes cost %d", len(data), used)
		}
	})
}
