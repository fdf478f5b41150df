package onnx

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	opset     = 17 // the version of the operators, which runtimes have had since 2022
	irVersion = 8  // the one that came with it
)

// A message is an encoded protocol buffer. The fields' numbers are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, x int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(x))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, texts ...string) message {
	for _, text := range texts {
		m = m.bytes(field, []byte(text))
	}
	return m
}

// Encode returns the graph as a ModelProto. Equal graphs give equal bytes.
func (g *Graph) Encode(name, producer, version string) []byte {
	graph := g.encode(name)
	for _, c := range g.constants {
		var tensor message
		for _, size := range c.shape {
			tensor = tensor.number(1, size)
		}
		graph = graph.bytes(5, tensor.number(2, int(c.Type)).text(8, c.name).bytes(9, c.data))
	}
	model := message{}.number(1, irVersion).text(2, producer).text(3, version).text(6, g.Doc).
		bytes(7, graph.text(10, g.Doc)).bytes(8, message{}.text(1, "").number(2, opset))
	for _, key := range slices.Sorted(maps.Keys(g.Metadata)) {
		model = model.bytes(14, message{}.text(1, key).text(2, g.Metadata[key]))
	}
	return model
}

// encode returns a GraphProto.
func (b *body) encode(name string) (graph message) {
	for _, n := range b.nodes {
		m := message{}.text(1, n.inputs...).text(2, n.outputs...).text(4, n.op)
		for _, a := range n.attributes {
			m = m.bytes(5, a.encode(n.outputs[0]))
		}
		graph = graph.bytes(1, m)
	}
	graph = graph.text(2, name)
	for _, p := range b.Inputs {
		graph = graph.bytes(11, p.encode())
	}
	for _, p := range b.Outputs {
		graph = graph.bytes(12, p.encode())
	}
	return graph
}

// encode returns an AttributeProto, whose field 20 says which other is set.
func (a Attribute) encode(owner string) message {
	m := message{}.text(1, a.Name)
	switch x := a.Value.(type) {
	case int:
		return m.number(3, x).number(20, 2)
	case string:
		return m.text(4, x).number(20, 3)
	case body:
		return m.bytes(6, x.encode(owner+"_body")).number(20, 5)
	default:
		for _, i := range x.([]int) {
			m = m.number(8, i)
		}
		return m.number(20, 7)
	}
}

// encode returns a ValueInfoProto.
func (p Port) encode() message {
	var shape message
	for _, d := range p.Shape {
		if d.Name != "" {
			shape = shape.bytes(1, message{}.text(2, d.Name))
		} else {
			shape = shape.bytes(1, message{}.number(1, d.Size))
		}
	}
	tensor := message{}.number(1, int(p.Type))
	if p.Shape != nil {
		tensor = tensor.bytes(2, shape)
	}
	return message{}.text(1, p.Name).bytes(2, message{}.bytes(1, tensor)).text(3, p.Doc)
}
