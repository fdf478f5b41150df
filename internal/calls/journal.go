package calls

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// A journal file is a line that names its format, and then a record for each result:
// its length in 4 bytes, the call's key, the result, and the CRC-32 of all three.
const (
	journalHeader = "troupe calls 1\n"
	lengthBytes   = 4
	sumBytes      = 4
)

// A key is the hash of all that a result depends on.
type key [sha256.Size]byte

func keyOf(work *Work, argument []byte) key {
	return sha256.Sum256(slices.Concat(work.ID[:], argument))
}

// A Journal is the checkpoint of a run's calls. Whatever it loses is only done again, so it
// drops all that follows any damage, and a file of another format. A nil one keeps nothing.
type Journal struct {
	path string
	kept map[key][]byte // from before it was opened

	mu   sync.Mutex
	file *os.File // nil until there is something to write
	size int64    // of the part that is sound
	err  error    // of the first write that failed
}

// OpenJournal reads a file, if there is one. It writes nothing yet.
func OpenJournal(path string) (*Journal, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j := &Journal{path: path, kept: map[key][]byte{}}
	rest, ours := bytes.CutPrefix(data, []byte(journalHeader))
	if !ours {
		return j, nil
	}
	const start = lengthBytes + sha256.Size // of the result
	for len(rest) >= start+sumBytes {
		end := start + int64(binary.LittleEndian.Uint32(rest))
		if end+sumBytes > int64(len(rest)) || crc32.ChecksumIEEE(rest[:end]) != binary.LittleEndian.Uint32(rest[end:]) {
			break
		}
		j.kept[key(rest[lengthBytes:start])] = rest[start:end]
		rest = rest[end+sumBytes:]
	}
	j.size = int64(len(data) - len(rest))
	return j, nil
}

func (j *Journal) find(k key) (result []byte, found bool) {
	if j == nil {
		return nil, false
	}
	result, found = j.kept[k]
	return result, found
}

// add leaves any error for failure to report, since it is no fault of the result's.
func (j *Journal) add(k key, result []byte) {
	if j == nil {
		return
	}
	record := slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(result))), k[:], result)
	record = binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(record))
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil {
		j.err = j.write(record)
	}
}

func (j *Journal) write(record []byte) (err error) {
	if j.file == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		if err := j.file.Truncate(j.size); err != nil {
			return err
		}
	}
	if j.size == 0 {
		record = append([]byte(journalHeader), record...)
	}
	written, err := j.file.WriteAt(record, j.size)
	j.size += int64(written)
	return err
}

func (j *Journal) failure() error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// Close leaves the file for a run that is resumed. It may be called again.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil {
		_ = j.file.Close() // what did not reach the disk is done again
		j.file = nil
	}
}

// Remove closes the journal of a run that is finished, and deletes its file.
func (j *Journal) Remove() {
	j.Close()
	_ = os.Remove(j.path) // there may be none, and one that stays does no harm
}
