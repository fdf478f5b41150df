package codec

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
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
		"\xdd\x7f\xff\xff\xff":         "too many values",
		"\xc9\x7f\xff\xff\xff\x01":     "extension",
		strings.Repeat("\x91", 10_000): "nested more than 16 deep",
		"\xc0\xc0":                     "bytes follow the end",
	} {
		if err := Unmarshal([]byte(data), new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.8q: got %v, want %q", data, err, want)
		}
	}
}

func TestAnEmptyVectorHasOneEncoding(t *testing.T) {
	want := Marshal(document{})
	for _, stored := range []string{"\x81\xa7Weights\xc0", "\x81\xa7Weights\xc4\x00"} { // format 1 has both
		for _, past := range []Floats{nil, {}, {1, 2}} {
			d := document{Weights: past}
			if err := Unmarshal([]byte(stored), &d); err != nil {
				t.Fatal(err)
			}
			if got := Marshal(d); !bytes.Equal(got, want) {
				t.Errorf("%q, read over %#v, is written as %q", stored, past, got)
			}
		}
	}
}

func TestLongListsDecode(t *testing.T) {
	type Inner struct{ Counts []int }
	type lists struct {
		Inner
		Flags   []bool `msgpack:"f"`
		Names   []string
		Structs []*struct{ X float64 }
	}
	const long = 1 << 20
	want := lists{Inner: Inner{Counts: make([]int, 8*long)}, Flags: make([]bool, long), Names: make([]string, long)}
	for range long {
		want.Structs = append(want.Structs, &struct{ X float64 }{X: 1})
	}
	var got lists
	if err := Unmarshal(Marshal(want), &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Counts) != 8*long || len(got.Flags) != long || len(got.Names) != long || got.Structs[long-1].X != 1 {
		t.Error("a list is short")
	}
}

// Each of these has a million values of one byte, for which the decoder would make room by the hundred.
func TestSmallValuesCannotStandForLargeOnes(t *testing.T) {
	type large struct{ Numbers [100]float64 }
	type holder struct {
		List     []large
		Pointers []*large
		ByName   map[string][]large
		Anything any
	}
	list := func(item string) string { return "\xdd\x00\x10\x00\x00" + strings.Repeat(item, 1<<20) }
	for name, data := range map[string]string{
		"nils":          "\x81\xa4List" + list("\xc0"),
		"numbers":       "\x81\xa4List" + list("\x01"),
		"pointers":      "\x81\xa8Pointers" + list("\x80"),
		"in a map":      "\x81\xa6ByName\x81\xa1a" + list("\x80"),
		"untyped":       "\x81\xa8Anything" + list("\x80"),
		"unnamed field": "\x94" + list("\xc0") + "\xc0\xc0\xc0",
	} {
		if err := Unmarshal([]byte(data), new(holder)); err == nil || !strings.Contains(err.Error(), "too many values") {
			t.Errorf("%s: %v", name, err)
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
