package policyfile

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe/internal/encoding/codec/codectest"
	"github.com/troupe/troupe/internal/numeric/nn"
)

type settings struct{ Slots int }

func sample(t testing.TB) *File {
	f, err := New("upf", []Tensor{{"b", []int{2, 2}, []float32{1, 2, 3, 4}}, {"a", []int{1}, []float32{-1}}}, settings{8})
	if err != nil {
		t.Fatal(err)
	}
	f.Deployed = "erlang-b"
	return f
}

func TestRoundTrip(t *testing.T) {
	want := sample(t)
	got, err := Decode(want.Encode())
	if err != nil {
		t.Fatal(err)
	}
	var s settings
	if diff := cmp.Diff(want.Tensors, got.Tensors); diff != "" || got.Task != "upf" || got.Deployed != "erlang-b" || got.Settings(&s) != nil || s.Slots != 8 {
		t.Error(diff, got.Task, s)
	}
	if err := got.Fill([]Tensor{{"b", []int{4}, make([]float32, 4)}}); err == nil {
		t.Error("a tensor of another shape was filled")
	}
}

func TestAFileCoversNoModelLargerThanItself(t *testing.T) {
	for cols, covered := range map[int]bool{5: true, 6: false, 1 << 30: false} {
		var layout nn.Layout
		layout.Add("w", 1, cols, 1)
		if (sample(t).Covers(&layout) == nil) != covered {
			t.Errorf("five weights, and a model of %d", cols)
		}
	}
}

func TestNoDamageGoesUnnoticed(t *testing.T) {
	good := sample(t).Encode()
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		if _, err := Decode(flipped); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
		if _, err := Decode(good[:i]); err == nil {
			t.Errorf("a file cut at byte %d went unnoticed", i)
		}
	}
}

func TestALaterFormatAsksForAnUpgrade(t *testing.T) {
	_, err := Decode(bytes.Replace(sample(t).Encode(), []byte(`format":"2"`), []byte(`format":"9"`), 1))
	if err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Error(err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample(f).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		defer codectest.Bounded(t, data)()
		if file, err := Decode(data); err == nil {
			if _, err := Decode(file.Encode()); err != nil {
				t.Errorf("a file that decoded does not survive encoding: %v", err)
			}
		}
	})
}
