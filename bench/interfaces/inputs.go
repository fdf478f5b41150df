package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A dataset is a folder with the inputs of one size.
type dataset struct {
	dir  string
	size int
}

// An input is a file of so many items at the usual size.
type input struct {
	name  string
	items int
	write func(w io.Writer, items int)
}

func (d dataset) furnish(inputs []input) error {
	if err := os.MkdirAll(d.dir, 0o777); err != nil {
		return err
	}
	for _, in := range inputs {
		var text bytes.Buffer
		in.write(&text, in.items*d.size)
		if err := os.WriteFile(filepath.Join(d.dir, in.name), text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// series has a daily peak, in rows of five minutes.
func series(name string, rows int) input {
	return input{name: name, items: rows, write: func(w io.Writer, rows int) {
		fmt.Fprintln(w, "time,load")
		for row := range rows {
			fmt.Fprintf(w, "%d,%d\n", 1_700_000_100+300*row, 40+min(row%288, 288-row%288)+row*7919%13)
		}
	}}
}

var readings = input{name: "readings.jsonl", items: 8640, write: func(w io.Writer, lines int) {
	for i := range lines {
		fmt.Fprintf(w, `{"serving": 40, "booting": 0, "sessions": %d, "arrivals": %d, "blocked": %d}`+"\n", 270+i%41, 280+i%37, i%3)
	}
}}

// ring is a network in which each node has links to the next and to the seventh after
// it. Its arguments are the parts of a format.
func ring(name, start, node, middle, link, between, end string) input {
	return input{name: name, items: 2000, write: func(w io.Writer, nodes int) {
		fmt.Fprint(w, start)
		for i := range nodes {
			if i > 0 {
				fmt.Fprint(w, between)
			}
			fmt.Fprintf(w, node, i)
		}
		fmt.Fprint(w, middle)
		for i := range 2 * nodes {
			if i > 0 {
				fmt.Fprint(w, between)
			}
			fmt.Fprintf(w, link, i/2, (i/2+1+i%2*6)%nodes, 1+i%9)
		}
		fmt.Fprint(w, end)
	}}
}

var (
	graphML = ring("ring.graphml", `<graphml><key id="d" for="edge" attr.name="delay_ms" attr.type="double"/><graph edgedefault="undirected">`,
		`<node id="n%d"/>`, "\n", `<edge source="n%d" target="n%d"><data key="d">%d</data></edge>`, "\n", "</graph></graphml>")
	gml      = ring("ring.gml", "graph [\n", "node [ id %d ]", "\n", "edge [ source %d target %d delay_ms %d ]", "\n", "]")
	nodeLink = ring("ring.json", `{"nodes": [`, `{"id": "n%d"}`, `], "links": [`, `{"source": "n%d", "target": "n%d", "delay_ms": %d}`, ",\n", "]}")
)
