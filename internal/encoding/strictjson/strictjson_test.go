package strictjson

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

type Part struct {
	Name string `json:"name"`
}

type sample struct {
	Part
	Count  int                 `json:"count" range:"0,10"`
	Small  int8                `json:"small,omitzero"`
	Rate   float32             `json:"rate,omitzero"`
	On     bool                `json:"on,omitzero"`
	Values []*float64          `json:"values,omitzero" range:"-1,1"`
	Hosts  map[string][]string `json:"hosts,omitzero"`
	Parts  []Part              `json:"parts,omitzero"`
}

func TestFaultsNameTheirField(t *testing.T) {
	const start = `{"name": "a", "count": 1, `
	for _, c := range []struct{ text, field, fault string }{
		{` `, "", "is empty"},
		{`[1]`, "", "must be an object, not [1]"},
		{`null`, "", "must be an object, not null"},
		{`{"name": "a", "count": 1} {}`, "", "more text"},
		{`{"name": "a"`, "", "is cut off"},
		{`{'name': 1}`, "", "is malformed at byte 2"},
		{`{"count": 1}`, "name", "is missing"},
		{`{"name": "a", "count": null}`, "count", "must be a whole number from 0 to 10, not null"},
		{`{"name": "a", "count": 11}`, "count", "not 11"},
		{`{"name": "a", "count": -1}`, "count", "not -1"},
		{`{"name": "a", "count": 1.5}`, "count", "not 1.5"},
		{`{"name": "a", "count": "1"}`, "count", `not "1"`},
		{`{"name": "a", "count": NaN}`, "count", "is malformed"},
		{`{"name": 7}`, "name", "must be a string"},
		{`{"Name": "a"}`, "Name", `is unknown; did you mean "name"?`},
		{start + `"colour": 1}`, "colour", "is unknown; the fields are name, count, small,"},
		{start + `"count": 2}`, "count", "is given twice"},
		{start + `"small": 300}`, "small", "not 300"},
		{start + `"rate": 1e39}`, "rate", "not 1e39"},
		{start + `"rate": 1e999}`, "rate", "not 1e999"},
		{start + `"on": 1}`, "on", "must be true or false"},
		{start + `"values": [0, null, 2]}`, "values[2]", "must be a number from -1 to 1, not 2"},
		{start + `"values": [0,]}`, "values[1]", "is malformed"},
		{start + "\"hosts\": {\"c0\": [\"n\", {\n\"a\": 1}]}}", "hosts.c0[1]", `must be a string, not {"a":1}`},
		{start + `"hosts": {"c0": [], "c0": []}}`, "hosts.c0", "is given twice"},
		{start + `"parts": [{"name": "a"}, {}]}`, "parts[1].name", "is missing"},
	} {
		if e, ok := errors.AsType[*Error](Decode([]byte(c.text), new(sample))); !ok || e.Field != c.field || !strings.Contains(e.Fault, c.fault) {
			t.Errorf("%s: got %#v, want %q with %q", c.text, e, c.field, c.fault)
		}
	}
}

func TestALineMaySayMore(t *testing.T) {
	var got sample
	err := DecodeKnown([]byte("{\"NAME\": \"a\", \"count\": 8.0, \"on\": null, \"note\": {\"by\": [\"Jos\xe9\"]}}"), &got)
	if want := (sample{Part: Part{"a"}, Count: 8}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := DecodeKnown([]byte(`{"name": "a", "Name": "b", "count": 1}`), &got); err == nil || err.Error() != `"Name" is given twice` {
		t.Errorf("got %v", err)
	}
}

func TestWhatAPersonTypes(t *testing.T) {
	type typed struct {
		Labelled
		sample
	}
	var got typed
	err := new(Handwritten).Decode([]byte(`{"name": "7", "count": "8", "rat": null, "owner": "ops", "values": ["-0.5"]}`), &got)
	if want := (sample{Part: Part{"7"}, Count: 8, Values: []*float64{new(-0.5)}}); err != nil || !reflect.DeepEqual(got.sample, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for more, want := range map[string]string{
		`"count": 1, "rates": 2`:    `"rates" is unknown; did you mean "rate"?`,
		`"cuont": 1`:                `"cuont" is unknown; did you mean "count"?`,
		`"count": "11"`:             `"count" must be a whole number from 0 to 10, not "11"`,
		`"count": ""`:               `"count" must be a whole number from 0 to 10, not ""`,
		`"count": 1, "rate": "NaN"`: `"rate" must be a number, not "NaN"`,
		`"count": 1, "rate": "1 G"`: `"rate" must be a number, not "1 G"`,
	} {
		if err := new(Handwritten).Decode([]byte(`{"name": "a", `+more+`}`), new(typed)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", more, err, want)
		}
	}
}

// Whatever is accepted, after any one edit, means what it does to the standard library.
func TestDecodeAgreesWithEncodingJSON(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		want := sample{
			Part: Part{rapid.String().Draw(t, "name")}, Count: rapid.IntRange(0, 10).Draw(t, "count"), Rate: rapid.Float32Range(1, 1e30).Draw(t, "rate"),
			Values: rapid.SliceOfN(rapid.Ptr(rapid.Float64Range(-1, 1), true), 0, 4).Draw(t, "values"),
			Hosts:  rapid.MapOfN(rapid.String(), rapid.SliceOfN(rapid.String(), 0, 2), 0, 2).Draw(t, "hosts"),
		}
		text, _ := json.Marshal(want)
		var got, edited, reference sample
		if err := Decode(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, %v", text, got, err)
		}
		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(`{}[]",:-01n \`)).Draw(t, "byte")
		if Decode(text, &edited) == nil && (json.Unmarshal(text, &reference) != nil || !reflect.DeepEqual(edited, reference)) {
			t.Fatalf("%s gave %+v, want %+v", text, edited, reference)
		}
	})
}
