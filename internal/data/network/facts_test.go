package network

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// The counts of public topologies, worked out by other software.
func TestPublicTopologies(t *testing.T) {
	const folder = "../../../../shared/data"
	data, err := os.ReadFile(filepath.Join(folder, "facts.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the public topologies are not here")
	} else if err != nil {
		t.Fatal(err)
	}
	type counts struct {
		Nodes      int `json:"nodes"`
		Links      int `json:"edges_without_parallel"`
		Components int `json:"components"`
		Largest    int `json:"largest_component"`
		Unlocated  int `json:"nodes_without_coordinates"`
	}
	var facts struct {
		Files map[string]struct {
			counts
			Radio counts `json:"wifi_only"`
		}
	}
	if err := json.Unmarshal(data, &facts); err != nil {
		t.Fatal(err)
	}
	checked := 0
	for file, want := range facts.Files {
		if !strings.HasPrefix(file, "topologies/") {
			continue
		}
		n := mustRead(t, filepath.Join(folder, file))
		parts := n.Components()
		got := counts{len(n.Nodes), len(n.Links), len(parts), len(parts[0]), 0}
		radioLinks := 0
		for _, node := range n.Nodes {
			if node.Location == nil {
				got.Unlocated++
			}
		}
		if err := n.Misnamed(used...); err != nil {
			t.Errorf("%s: %v", file, err)
		}
		text, _ := textfile.Read(filepath.Join(folder, file))
		listed, _ := ParseLiterally(file, text) // the count includes dead radio links, for which a live cable otherwise stands
		for _, link := range listed.Links {
			if link.Radio() {
				radioLinks++
			}
		}
		if got != want.counts || radioLinks != want.Radio.Links {
			t.Errorf("%s: got %+v and %d radio links, want %+v", file, got, radioLinks, want)
		}
		if base, ok := strings.CutSuffix(file, ".gml"); ok {
			if twin := mustRead(t, filepath.Join(folder, base+".graphml")); describe(twin) != describe(n) {
				t.Errorf("%s differs from its GraphML twin", file)
			}
		}
		checked++
	}
	if checked == 0 {
		t.Error("facts.json lists no topology")
	}
	t.Logf("checked %d topologies", checked)
}
