// Package codec is the msgpack of messages, snapshots and checkpoints. It sends
// tensors as raw bytes, and checks a document's bounds before decoding it.
package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// The limits of a document. A Vector counts as one value.
const (
	maxDepth  = 16
	maxValues = 1 << 18
)

// Marshal encodes values one after another. It panics if given a type that
// cannot be encoded, such as a channel.
func Marshal(values ...any) (encoded []byte) {
	Lend(func(lent []byte) { encoded = bytes.Clone(lent) }, values...)
	return encoded
}

// Lend is Marshal without the garbage: the bytes are valid until use returns.
func Lend(use func(encoded []byte), values ...any) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(buffer)
	if err := encoder.EncodeMulti(values...); err != nil {
		panic(err)
	}
	use(buffer.Bytes())
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Unmarshal decodes what Marshal wrote into as many pointers. Whatever data
// claims, it allocates no more than the limits and the length of data allow.
func Unmarshal(data []byte, pointers ...any) error {
	b := bounds{reader: bytes.NewReader(data), decoder: msgpack.GetDecoder()}
	defer msgpack.PutDecoder(b.decoder)
	b.decoder.Reset(b.reader)
	err := b.check(len(pointers), 0)
	if err == nil && b.reader.Len() > 0 {
		err = errors.New("bytes follow the end")
	}
	if err == nil {
		b.reader.Reset(data)
		err = b.decoder.DecodeMulti(pointers...)
	}
	if err != nil {
		return fmt.Errorf("malformed msgpack: %w", err)
	}
	return nil
}

// bounds walks a document without building it. The decoder itself allocates
// whatever a length prefix claims, and recurses without limit.
type bounds struct {
	reader  *bytes.Reader
	decoder *msgpack.Decoder
	values  int
}

func (b *bounds) check(count, depth int) error {
	if b.values += count; b.values > maxValues {
		return fmt.Errorf("more than %d values", maxValues)
	}
	if depth > maxDepth {
		return fmt.Errorf("nested more than %d deep", maxDepth)
	}
	for range count {
		children, length, err := b.header()
		if err != nil {
			return err
		}
		if length > b.reader.Len() {
			return io.ErrUnexpectedEOF
		}
		if _, err := b.reader.Seek(int64(max(length, 0)), io.SeekCurrent); err != nil {
			return err
		}
		if children > 0 {
			if err := b.check(children, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// header reads the start of a value, and returns how many values or bytes it holds.
func (b *bounds) header() (children, length int, err error) {
	code, err := b.decoder.PeekCode()
	switch {
	case err != nil:
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		children, err = b.decoder.DecodeArrayLen()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		children, err = b.decoder.DecodeMapLen()
		children *= 2
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		length, err = b.decoder.DecodeBytesLen()
	case msgpcode.IsExt(code):
		err = errors.New("extension types are not used")
	default:
		err = b.decoder.Skip()
	}
	return children, length, err
}
