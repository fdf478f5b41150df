// Package codec is the msgpack of messages, snapshots and checkpoints. It sends
// tensors as raw bytes, and checks a document's bounds before decoding it.
package codec

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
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
	Write(buffer, values...)
	use(buffer.Bytes())
}

// Write is Marshal at the end of a buffer.
func Write(buffer *bytes.Buffer, values ...any) {
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(buffer)
	if err := encoder.EncodeMulti(values...); err != nil {
		panic(err)
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Unmarshal decodes what Marshal wrote into as many pointers. Whatever data
// claims, it allocates no more than the limits and the length of data allow.
func Unmarshal(data []byte, pointers ...any) error {
	reader := bytes.NewReader(data)
	decoder := msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(reader)

	err := checkBounds(data, reader, decoder, pointers)
	if err == nil {
		reader.Reset(data)
		err = decoder.DecodeMulti(pointers...)
	}
	if err != nil {
		return fmt.Errorf("malformed msgpack: %w", err)
	}
	return nil
}
