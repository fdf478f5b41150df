package demands

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// scanNodeLink reads graph.demands, which has an object of targets for each source.
func scanNodeLink(text []byte, visit visitor) error {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) || !bytes.Contains(text, []byte(`"demands"`)) {
		return nil
	}
	var file struct {
		Graph struct {
			Demands map[string]map[string]float64 `json:"demands"`
		} `json:"graph"`
	}
	if err := json.Unmarshal(text, &file, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf(`"demands" must be like {"a": {"b": 2.5}}: %w`, err)
	}
	for _, source := range slices.Sorted(maps.Keys(file.Graph.Demands)) {
		targets := file.Graph.Demands[source]
		for _, target := range slices.Sorted(maps.Keys(targets)) {
			if targets[target] < 0 {
				return fmt.Errorf("the demand from %.40q to %.40q is negative", source, target)
			}
			visit([]byte(source), []byte(target), targets[target])
		}
	}
	return nil
}
