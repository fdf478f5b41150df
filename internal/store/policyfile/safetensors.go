package policyfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// format is the version of what Encode writes. Format 1 is the same without "deployed".
const format = 2

const (
	metadataKey = "__metadata__"
	maxHeader   = 100_000_000 // bytes, as in the safetensors library
)

type metadata struct {
	Format   string `json:"troupe_format"`
	Task     string `json:"task"`
	Settings string `json:"settings"`
	Deployed string `json:"deployed,omitempty"`
	Checksum string `json:"checksum"`
}

type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Encode returns the file's bytes: the length of a JSON header, that header,
// and the data.
func (f *File) Encode() []byte {
	header := map[string]json.RawMessage{
		metadataKey: mustJSON(metadata{
			Format:   strconv.Itoa(format),
			Task:     f.Task,
			Settings: string(f.settings),
			Deployed: f.Deployed,
			Checksum: f.checksum(),
		}),
	}
	var data []byte
	for _, t := range f.Tensors {
		header[t.Name] = mustJSON(entry{DType: "F32", Shape: t.Shape, Offsets: [2]int{len(data), len(data) + 4*len(t.Data)}})
		data = append(data, t.Data.Bytes()...)
	}
	text := mustJSON(header)
	for len(text)%8 != 0 { // so that the data is aligned
		text = append(text, ' ')
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data)
}

func mustJSON(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // strings and integers always encode
	}
	return text
}

var (
	errForeign = errors.New("not a Troupe policy file")
	errDamaged = errors.New("the policy file is damaged")
)

// Decode reads what Encode wrote.
func Decode(file []byte) (*File, error) {
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(min(len(file)-8, maxHeader)) {
		return nil, errForeign
	}
	end := 8 + binary.LittleEndian.Uint64(file)
	var header map[string]json.RawMessage
	var about metadata
	if json.Unmarshal(file[8:end], &header) != nil || json.Unmarshal(header[metadataKey], &about) != nil || about.Format == "" {
		return nil, errForeign
	}
	if about.Format != "1" && about.Format != strconv.Itoa(format) {
		return nil, fmt.Errorf("the policy file has format %q and this release reads up to format %d: upgrade Troupe", about.Format, format)
	}
	delete(header, metadataKey)

	f := &File{Task: about.Task, Deployed: about.Deployed, settings: []byte(about.Settings)}
	data := file[end:]
	at := 0
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var e entry
		if json.Unmarshal(header[name], &e) != nil || e.DType != "F32" {
			return nil, errDamaged
		}
		size := 4
		for _, n := range e.Shape {
			if n < 1 || n > len(data)/size {
				return nil, errDamaged
			}
			size *= n
		}
		if e.Offsets != [2]int{at, at + size} || at+size > len(data) {
			return nil, errDamaged
		}
		t := Tensor{Name: name, Shape: e.Shape, Data: make(codec.Floats, size/4)}
		at += copy(t.Data.Bytes(), data[at:])
		f.Tensors = append(f.Tensors, t)
	}
	if at != len(data) || f.checksum() != about.Checksum {
		return nil, errDamaged
	}
	return f, nil
}
