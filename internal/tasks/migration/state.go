package migration

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/journal"
)

// stateFormat is the version of a deployment's file. That is a line of JSON, which is a
// stateHeader, and then records of msgpack: a snapshot, and a change for each later update.
const stateFormat = 1

type stateHeader struct {
	Format  int    `json:"format"`
	Task    string `json:"task"`
	Run     string `json:"run"`
	Weights string `json:"weights_sha256"`
}

type snapshot struct {
	Roster  roster
	Seasons forecast.Seasons
	Past    migration.Past
	Change  change // without traffic
}

// A change has the decision and not the request, so that no other method or version could make something else of it.
type change struct {
	Traffic  migration.Traffic
	Progress migration.Progress
	LastTime string // in RFC 3339
}

// recordHead is the bytes before a record's own: its length, and the checksums of that and of the record.
const recordHead = 12

func appendRecord(file []byte, value any) []byte {
	codec.Lend(func(record []byte) {
		file = binary.LittleEndian.AppendUint32(file, uint32(len(record)))
		file = binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file[len(file)-4:]))
		file = binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(record))
		file = append(file, record...)
	}, value)
	return file
}

var errDamaged = errors.New("it is damaged")

// records leaves out a last one that a crash has cut off, whose client was not answered.
func records(data []byte) (all [][]byte, _ error) {
	for len(bytes.TrimRight(data, "\x00")) > recordHead {
		length := uint64(binary.LittleEndian.Uint32(data))
		rest := data[recordHead:]
		if crc32.ChecksumIEEE(data[:4]) != binary.LittleEndian.Uint32(data[4:]) {
			return nil, errDamaged
		}
		if length > uint64(len(rest)) {
			break
		}
		if crc32.ChecksumIEEE(rest[:length]) == binary.LittleEndian.Uint32(data[8:]) {
			all = append(all, rest[:length])
		} else if length < uint64(len(rest)) {
			return nil, errDamaged
		}
		data = rest[length:]
	}
	if len(all) == 0 {
		return nil, errDamaged
	}
	return all, nil
}

func (p *deployment) change(taken migration.Traffic) change {
	return change{Traffic: taken, Progress: p.operator.Progress, LastTime: p.lastTime.Format(time.RFC3339Nano)}
}

// encode returns a file that has only a snapshot.
func (p *deployment) encode() ([]byte, error) {
	header, err := json.Marshal(stateHeader{Format: stateFormat, Task: name, Run: p.run, Weights: p.weights})
	whole := snapshot{Roster: rosterOf(p.scenario), Seasons: p.seasons, Past: p.lookout.Past(), Change: p.change(migration.Traffic{})}
	return appendRecord(append(header, '\n'), &whole), err
}

// decode returns the deployment in a file, on the network and the chains as they are now, and notes on how those have changed.
func (d *deployer) decode(file []byte) (*deployment, []string, error) {
	line, rest, _ := bytes.Cut(file, []byte("\n"))
	var header stateHeader
	switch {
	case json.Unmarshal(line, &header) != nil || header.Task != name:
		return nil, nil, errors.New("it is not the state of a migration")
	case header.Format != stateFormat:
		return nil, nil, fmt.Errorf("it is in format %d, and this version reads format %d", header.Format, stateFormat)
	case header.Weights != d.weights:
		return nil, nil, fmt.Errorf("it is of another policy: that of %.200q, with weights %.12s, and %q has weights %.12s", header.Run, header.Weights, d.run, d.weights)
	}
	all, err := records(rest)
	if err != nil {
		return nil, nil, err
	}
	var whole snapshot
	if err := codec.Unmarshal(all[0], &whole); err != nil {
		return nil, nil, err
	}
	now, err := whole.Roster.translation(d.scenario)
	if err != nil {
		return nil, nil, err
	}
	p, err := d.deploy(whole.Seasons, now.past(whole.Past), migration.Progress{})
	if err != nil {
		return nil, nil, err
	}
	last := whole.Change
	for _, record := range all[1:] {
		last = change{}
		if err := codec.Unmarshal(record, &last); err != nil {
			return nil, nil, err
		}
		taken := now.traffic(last.Traffic)
		for row := range taken.Slots() {
			_ = p.lookout.Follow(context.Background(), taken, row, row+1) // which only a context can fail
		}
	}
	p.operator.Progress = now.progress(last.Progress)
	p.lastTime, err = time.Parse(time.RFC3339Nano, last.LastTime)
	return p, now.notes, err
}

// A stateFile is a deployment that outlasts its program. An update is on the disk before its plan is given out.
type stateFile struct {
	*deployer
	file   *journal.File
	remedy string // how its user starts afresh

	deployment *deployment // nil if there is none, or if it must be read again
	unsaid     []string    // the notes of that reading
	changes    int         // slots in the file after the snapshot
}

// open reads the deployment unless it is in memory, and reports whether there is one.
func (f *stateFile) open() (bool, error) {
	if f.deployment != nil {
		return true, nil
	}
	data, _, err := f.file.Read()
	found := len(data) > 0 // an empty file, as from mktemp, is a place for a state
	if err == nil && found {
		f.deployment, f.unsaid, err = f.decode(data)
	}
	if err != nil {
		f.deployment = nil
		return false, serve.Refuse(http.StatusConflict, "the state in %s cannot be used: %v. %s", f.file.Name(), err, f.remedy)
	}
	return found, nil
}

// next takes in an update, once open has been called, and leaves its plan in the deployment.
// If it fails, the file is as it was.
func (f *stateFile) next(ctx context.Context, u *update) (notes []string, err error) {
	p := f.deployment
	if p != nil {
		if err := p.admit(u); err != nil {
			return nil, err
		}
	}
	f.deployment = nil // until it agrees with the file again
	var e *effect
	if p == nil {
		p, e, err = f.begin(ctx, u)
	} else {
		e, err = p.advance(ctx, u)
	}
	if err != nil {
		return nil, err
	}
	if err := f.record(p, e); err != nil {
		return nil, err
	}
	f.deployment = p
	notes = slices.Concat(f.unsaid, e.notes)
	f.unsaid = nil
	return notes, nil
}

func (f *stateFile) record(p *deployment, e *effect) (err error) {
	if e.rewrote || !f.file.CanAppend() {
		err = f.rewrite(p)
	} else {
		err = f.file.Append(appendRecord(nil, p.change(e.taken)))
		f.changes += max(e.taken.Slots(), 1)
	}
	if err != nil {
		return serve.Refuse(http.StatusServiceUnavailable, "the state cannot be kept, so no plan is given: %v", err)
	}
	return nil
}

// mostChanges bounds a file, and the time that it takes to read.
const mostChanges = 1024

// untidy reports whether the file is due to be rewritten.
func (f *stateFile) untidy() bool { return f.deployment != nil && f.changes >= mostChanges }

func (f *stateFile) rewrite(p *deployment) error {
	whole, err := p.encode()
	if err != nil {
		return err
	}
	f.changes = 0
	return f.file.Replace(whole)
}
