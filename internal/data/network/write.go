package network

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON writes the network as NetworkX node-link JSON. Parse reads that back
// to the same nodes and links, and one network always gives the same bytes.
func (n *Network) WriteJSON(w io.Writer) error {
	type node struct {
		ID       Name      `json:"id"`
		Label    string    `json:"label,omitzero"`
		Location *Location `json:",embed"`
		Junction bool      `json:"junction,omitzero"`
		Offline  bool      `json:"offline,omitzero"`
		Attrs    Attrs     `json:",embed"`
	}
	type edge struct {
		Source Name   `json:"source"`
		Target Name   `json:"target"`
		Type   string `json:"type,omitzero"`
		Dead   bool   `json:"dead,omitzero"`
		Attrs  Attrs  `json:",embed"`
	}
	type graph struct {
		LeftOut []string `json:"left_out,omitzero"`
	}
	var file struct {
		Directed   bool   `json:"directed"`
		Multigraph bool   `json:"multigraph"`
		Graph      graph  `json:"graph"`
		Nodes      []node `json:"nodes"`
		Edges      []edge `json:"edges"`
	}
	file.Graph.LeftOut = n.LeftOut
	for i, v := range n.Nodes {
		file.Nodes = append(file.Nodes, node{ID: n.ID(i), Label: v.Label, Location: v.Location, Junction: v.Junction, Offline: v.Offline, Attrs: v.Attrs})
	}
	for _, l := range n.Links {
		file.Edges = append(file.Edges, edge{Source: n.ID(l.Source), Target: n.ID(l.Target), Type: l.Type, Dead: l.Dead, Attrs: l.Attrs})
	}
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, file, json.Deterministic(true))
}
