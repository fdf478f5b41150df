package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// The limits of a document. Memory is that of the Go values which it is decoded
// into. The contents of Vectors and strings are left out, as they take no more
// than they do in the document.
const (
	maxDepth      = 16
	freeMemory    = 32 << 20 // that any document may take
	memoryPerByte = 8        // and more for each of its bytes, as a list of small ints needs,
	maxMemory     = 512 << 20
)

// A form is what the bounds need to know of a Go type.
type form struct {
	size    int              // of a value, with whatever it points to
	element *form            // of a slice or an array
	fields  map[string]*form // of a struct, by their names in msgpack
}

// unknown is the form of a value whose type is not known, such as one in an interface.
var unknown = &form{size: 128}

var forms sync.Map // by reflect.Type

func formOf(t reflect.Type) *form {
	if known, ok := forms.Load(t); ok {
		return known.(*form)
	}
	f := newForm(t, map[reflect.Type]*form{})
	forms.Store(t, f)
	return f
}

// newForm keeps the forms that it has begun, since a type may contain itself.
func newForm(t reflect.Type, begun map[reflect.Type]*form) *form {
	if t == nil || t.Kind() == reflect.Interface || t.Kind() == reflect.Map {
		return unknown
	}
	if f := begun[t]; f != nil {
		return f
	}
	f := &form{size: max(int(t.Size()), 1)}
	begun[t] = f
	switch t.Kind() {
	case reflect.Pointer:
		pointed := newForm(t.Elem(), begun)
		f.size += pointed.size
		f.element = pointed.element
		f.fields = pointed.fields
	case reflect.Slice, reflect.Array:
		f.element = newForm(t.Elem(), begun)
	case reflect.Struct:
		f.fields = map[string]*form{}
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("msgpack"), ",")
			if field.IsExported() && name != "-" {
				f.fields[cmp.Or(name, field.Name)] = newForm(field.Type, begun)
			}
		}
	}
	return f
}

// bounds walks a document without building it. The decoder itself allocates
// whatever a length prefix claims, and recurses without limit.
type bounds struct {
	data    []byte
	reader  *bytes.Reader
	decoder *msgpack.Decoder
	memory  int // that is left
}

// checkBounds returns an error unless data is one value for each pointer, within the
// limits. The decoder must be at the start of the reader, and the reader of data.
func checkBounds(data []byte, reader *bytes.Reader, decoder *msgpack.Decoder, pointers []any) error {
	b := bounds{data: data, reader: reader, decoder: decoder, memory: min(freeMemory+memoryPerByte*len(data), maxMemory)}
	for _, pointer := range pointers {
		if _, err := b.value(formOf(reflect.TypeOf(pointer)), 0); err != nil {
			return err
		}
	}
	if reader.Len() > 0 {
		return errors.New("bytes follow the end")
	}
	return nil
}

// value passes over one value, and returns its text if it is a string.
func (b *bounds) value(f *form, depth int) (text []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	code, err := b.decoder.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return nil, b.list(cmp.Or(f.element, unknown), depth+1)
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return nil, b.pairs(f.fields, depth+1)
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return b.text()
	case msgpcode.IsExt(code):
		return nil, errors.New("extension types are not used")
	}
	return nil, b.decoder.Skip()
}

func (b *bounds) list(element *form, depth int) error {
	count, err := b.decoder.DecodeArrayLen()
	if err != nil {
		return err
	}
	if err := b.spend(count, element); err != nil {
		return err
	}
	for range count {
		if _, err := b.value(element, depth); err != nil {
			return err
		}
	}
	return nil
}

func (b *bounds) pairs(fields map[string]*form, depth int) error {
	count, err := b.decoder.DecodeMapLen()
	if err != nil {
		return err
	}
	for range count {
		name, err := b.value(unknown, depth)
		if err != nil {
			return err
		}
		field := cmp.Or(fields[string(name)], unknown)
		if err := b.spend(1, field); err != nil {
			return err
		}
		if _, err := b.value(field, depth); err != nil {
			return err
		}
	}
	return nil
}

func (b *bounds) text() ([]byte, error) {
	length, err := b.decoder.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	if length > b.reader.Len() {
		return nil, io.ErrUnexpectedEOF
	}
	end, err := b.reader.Seek(int64(length), io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	return b.data[int(end)-length : end], nil
}

// spend takes the memory of so many values.
func (b *bounds) spend(count int, f *form) error {
	if count > b.memory/f.size {
		return fmt.Errorf("too many values for a document of %d bytes", len(b.data))
	}
	b.memory -= count * f.size
	return nil
}
