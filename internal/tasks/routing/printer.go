package routing

import (
	"encoding/json"
	"iter"
	"strconv"

	"github.com/troupe/troupe/envs/routing"
)

// A printer writes JSON by hand, since there may be millions of lines and each node's name is in many.
type printer struct{ names [][]byte }

func newPrinter(t *topology) (p printer) {
	for _, node := range t.names {
		name, _ := json.Marshal(node) // which a string cannot fail
		p.names = append(p.names, name)
	}
	return p
}

func appendNumber(text []byte, key string, x float64) []byte {
	return strconv.AppendFloat(append(text, key...), x, 'g', -1, 64)
}

func (p printer) appendPair(text []byte, source, target int) []byte {
	text = append(append(text, `"source":`...), p.names[source]...)
	return append(append(text, `,"target":`...), p.names[target]...)
}

// appendAsker opens an object with the fields that say whose it is.
func (p printer) appendAsker(text []byte, source, target int, a asker) []byte {
	text = append(text, '{')
	if a.id.Text != "" {
		id, _ := json.Marshal(a.id) // which a Name cannot fail
		text = append(append(append(text, `"id":`...), id...), ',')
	}
	text = p.appendPair(text, source, target)
	if a.isFlow {
		text = appendNumber(text, `,"packets_per_s":`, a.packetsPerS)
	}
	if a.burst.Stated() {
		text = appendNumber(text, `,"peak_to_mean":`, a.burst.PeakToMean)
	}
	if a.burst.PeakToMean > 1 {
		text = appendNumber(text, `,"burst_packets":`, a.burst.Packets)
	}
	return text
}

// appendRoute appends an object. One for a flow, an id or a refusal starts by saying whose it is.
func (p printer) appendRoute(text []byte, r *routing.Route, a asker) []byte {
	if a.isFlow || a.id.Text != "" || r.Refusal != "" {
		text = append(p.appendAsker(text, r.Source, r.Target, a), ',')
	} else {
		text = append(text, '{')
	}
	if r.Refusal != "" {
		return append(append(append(text, `"path":null,"reason":"`...), r.Refusal...), `"}`...)
	}
	text = append(text, `"path":[`...)
	for _, node := range r.Path {
		text = append(append(text, p.names[node]...), ',')
	}
	text = appendNumber(text[:len(text)-1], `],"blocking":`, r.Blocking)
	text = appendNumber(text, `,"delay_ms":`, r.Delay)
	if r.TailMS > 0 {
		text = appendNumber(text, `,"delay_p99_ms":`, r.TailMS)
	}
	return append(text, '}')
}

// An entry is a line of a forwarding table. There is one for every hop of every route,
// so it is kept small: maxNodes fits.
type entry struct{ source, target, next uint16 }

// tables yields each node's forwarding table as an object, in memory that is used again.
func (p printer) tables(routes iter.Seq[*routing.Route]) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		entries := make([][]entry, len(p.names))
		for r := range routes {
			for i := 1; i < len(r.Path); i++ {
				entries[r.Path[i-1]] = append(entries[r.Path[i-1]], entry{source: uint16(r.Source), target: uint16(r.Target), next: uint16(r.Path[i])})
			}
		}
		var text []byte
		for node, table := range entries {
			text = append(append(append(text[:0], `{"node":`...), p.names[node]...), `,"entries":[`...)
			for i, e := range table {
				if i > 0 {
					text = append(text, ',')
				}
				text = p.appendPair(append(text, '{'), int(e.source), int(e.target))
				text = append(append(text, `,"next":`...), p.names[e.next]...)
				text = append(text, '}')
			}
			if !yield(append(text, "]}"...)) {
				return
			}
		}
	}
}
