// Package tensorboard writes scalars as the event files that TensorBoard reads. It
// knows nothing of what they measure.
package tensorboard

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of tensorflow.Event, and of the messages inside it.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary, eventSessionLog = 1, 2, 3, 5, 7

	summaryValue                = 1
	valueTag, valueSimple       = 1, 2
	sessionStatus, sessionStart = 1, 1
)

// TensorBoard reads the files whose names have "tfevents", in the order of their names.
const fileName = "events.out.tfevents.%06d.troupe"

// A Writer buffers a folder's events. Flush reports any failure to write them.
type Writer struct {
	file                  *os.File
	out                   *bufio.Writer
	event, summary, value []byte
}

// Create starts a folder's events afresh. The file has a new name and opens a new session, so
// that a TensorBoard that is watching drops what it had read and starts again too. The
// files from before are emptied but stay, since it never gets past one that has been removed.
func Create(dir string) (*Writer, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var last int
	var old []string
	for _, entry := range entries {
		var n int
		if _, err := fmt.Sscanf(entry.Name(), strings.Replace(fileName, "%06d", "%d", 1), &n); err == nil && entry.Name() == fmt.Sprintf(fileName, n) {
			last = max(last, n)
			if entry.Type().IsRegular() { // a link may lead to what is not the run's
				old = append(old, entry.Name())
			}
		}
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf(fileName, last+1)))
	if err != nil {
		return nil, err
	}
	for _, name := range old {
		_ = os.Truncate(filepath.Join(dir, name), 0) // if that fails, the new session hides what it holds
	}
	w := &Writer{file: file, out: bufio.NewWriterSize(file, 64<<10)}
	now := time.Now()
	w.write(now, 0, eventFileVersion, []byte("brain.Event:2"))
	w.write(now, 0, eventSessionLog, protowire.AppendVarint(protowire.AppendTag(nil, sessionStatus, protowire.VarintType), sessionStart))
	return w, nil
}

// Add puts a scalar in the next event.
func (w *Writer) Add(tag string, value float64) {
	w.value = appendBytes(w.value[:0], valueTag, []byte(strings.ToValidUTF8(tag, "\uFFFD")))
	w.value = protowire.AppendFixed32(protowire.AppendTag(w.value, valueSimple, protowire.Fixed32Type), math.Float32bits(float32(value)))
	w.summary = appendBytes(w.summary, summaryValue, w.value)
}

// Step writes the scalars that were added since the last.
func (w *Writer) Step(step int, at time.Time) {
	w.write(at, step, eventSummary, w.summary)
	w.summary = w.summary[:0]
}

// write adds a record: the event's length and then the event, each followed by its checksum.
func (w *Writer) write(at time.Time, step int, field protowire.Number, content []byte) {
	const header = 8 + 4
	e := slices.Grow(w.event[:0], header)[:header]
	e = protowire.AppendFixed64(protowire.AppendTag(e, eventWallTime, protowire.Fixed64Type), math.Float64bits(float64(at.UnixMicro())/1e6))
	e = protowire.AppendVarint(protowire.AppendTag(e, eventStep, protowire.VarintType), uint64(step))
	e = appendBytes(e, field, content)
	binary.LittleEndian.PutUint64(e, uint64(len(e)-header))
	binary.LittleEndian.PutUint32(e[8:], checksum(e[:8]))
	w.event = binary.LittleEndian.AppendUint32(e, checksum(e[header:]))
	_, _ = w.out.Write(w.event) // the error stays until Flush
}

func appendBytes(to []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), content)
}

// checksum is CRC-32C, masked as TFRecord files have it.
func checksum(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
}

// Flush lets TensorBoard see the steps so far.
func (w *Writer) Flush() error { return w.out.Flush() }

// Close flushes, and closes the file.
func (w *Writer) Close() error { return errors.Join(w.Flush(), w.file.Close()) }
