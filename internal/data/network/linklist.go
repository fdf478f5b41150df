package network

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
)

var linkListHeader = regexp.MustCompile(`^Node_num:\s*(\d+)\s+Edge_num:\s*(\d+)\s+Link_index\s+Source\s+Destination\s+OSPF\s+Capacity\(kbps\)`)

// readLinkList reads the list that comes with Abilene's matrices. Its nodes are numbered
// from 0, and it has a line for each direction of a link.
func readLinkList(b *builder, data []byte) error {
	b.Format = LinkList
	header := linkListHeader.FindSubmatch(data)
	if header == nil {
		return errors.New(`a list of links needs "Node_num:" and "Edge_num:", and then the columns Link_index, Source, Destination, OSPF and Capacity(kbps)`)
	}
	for node := 0; float64(node) < matchedNumber(string(header[1])); node++ {
		if err := b.addNode(&record{fields: []field{{name: "id", text: strconv.Itoa(node)}}}); err != nil {
			return err
		}
	}
	offset := len(header[0])
	for line := range bytes.Lines(bytes.ReplaceAll(data[offset:], []byte("\r"), []byte("\n"))) {
		if err := b.addListedLink(bytes.Fields(line), offset); err != nil {
			return err
		}
		offset += len(line)
	}
	if float64(len(b.listed)) != matchedNumber(string(header[2])) {
		return errorAt(0, "Edge_num is %.20s, and the file lists %d; it may be cut off", header[2], len(b.listed))
	}
	return nil
}

func (b *builder) addListedLink(cells [][]byte, offset int) error {
	const source, target, weight, capacity, columns = 1, 2, 3, 4, 5
	if len(cells) == 0 {
		return nil
	}
	if len(cells) != columns {
		return errorAt(offset, "this link has %d columns, and needs %d", len(cells), columns)
	}
	kbps, err := strconv.ParseFloat(string(cells[capacity]), 64)
	if err != nil {
		return errorAt(offset, "the capacity %.40q is not a number", string(cells[capacity]))
	}
	return b.addLink(&record{offset: offset, fields: []field{
		{name: "source", text: string(cells[source]), offset: offset},
		{name: "target", text: string(cells[target]), offset: offset},
		{name: "ospf", text: string(cells[weight]), offset: offset},
		{name: Mbps, text: strconv.FormatFloat(kbps/1e3, 'g', -1, 64), offset: offset},
	}})
}
