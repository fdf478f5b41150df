package strictjson

import (
	"strings"
	"testing"
)

type order struct {
	Labelled

	MaxDelayMS float64 `json:"max_delay_ms,omitzero"`
	Items      []item  `json:"items,omitzero"`
}

type item struct {
	Labelled

	CPU float64 `json:"cpu"`
}

func TestLabelsPassAndAnyOtherFieldIsRefusedByName(t *testing.T) {
	for fields, want := range map[string]string{
		`"name": "web", "Type": "fw", "description": "", "tenant_id": 7, "serviceName": "x", "owner": ["a", "b"]`: "",
		`"labels": {"host": "n3"}, "_why": [{}], "x-host": 1, "host": null, "items": [{"id": "a", "cpu": 1}]`:     "",

		`"host": "n3"`:           `"host" is unknown; the fields are max_delay_ms, items.`,
		`"affinity": "a"`:        `"affinity" is unknown`,
		`"host_name": "n3"`:      `"host_name" is unknown`,
		`"node_type": "edge"`:    `"node_type" is unknown`,
		`"splittable": false`:    `"splittable" is unknown`,
		`"type": {"gpu": 1}`:     `"type" is unknown`,
		`"service": [{"a": 1}]`:  `"service" is unknown`,
		`"max_dealy_ms": 3`:      `"max_dealy_ms" is unknown; did you mean "max_delay_ms"?`,
		`"items": [{"cpus": 1}]`: `"items[0].cpus" is unknown; did you mean "cpu"?`,

		`"items": [{"gpu": 1, "cpu": 1}], "links": [], "max_delay": 1`: `only describes. Also unknown: "links", "max_delay" (did you mean "max_delay_ms"?)`,
	} {
		text := []byte("{" + fields + "}")
		for _, err := range []error{Decode(text, new(order)), new(Handwritten).Decode(text, new(order))} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", fields, err, want)
			}
		}
	}
}
