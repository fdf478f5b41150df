package learner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/base/disk"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// A record is what a job keeps on disk: the checkpoint, and for each round a line
// of metrics.jsonl and an event for TensorBoard.
type record struct {
	checkpoint
	path    string
	state   any
	latest  []Metric
	metrics *os.File
	logger  zapcore.Core
	line    bytes.Buffer
	board   *board
}

// openRecord loads the job's checkpoint into the method, if there is one.
func openRecord[T any](job Job, method Method[T], log hclog.Logger) (*record, error) {
	r := &record{path: filepath.Join(job.Dir, checkpointFile), state: method.State()}
	if err := r.restore(job, log); errors.Is(err, fs.ErrNotExist) {
		r.position = position{Params: [][]byte{method.Params()}, Snapshots: make([][]byte, job.Shards)}
	} else if err != nil {
		return nil, err
	}
	r.Owner = &job.Owner
	r.Format1Hash = nil
	if job.Owner.Stage != "" && r.Round == job.Rounds { // its files stay as they are, since a later stage may yet be refused
		return r, nil
	}

	var err error
	if r.metrics, err = os.OpenFile(filepath.Join(job.Dir, metricsFile), os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	if info, err := r.metrics.Stat(); err == nil { // lines after the checkpoint will be written again
		r.MetricsBytes = min(r.MetricsBytes, info.Size())
	}
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{})
	r.logger = zapcore.NewCore(encoder, zapcore.AddSync(&r.line), zapcore.InfoLevel)
	if err := r.metrics.Truncate(r.MetricsBytes); err != nil {
		return nil, errors.Join(err, r.metrics.Close())
	}
	r.board = openBoard(job.Dir, r.Trained, log)
	return r, nil
}

const (
	checkpointFile = "checkpoint"
	previous       = ".previous" // ends the name of the checkpoint before the last
)

// restore loads the last good checkpoint. Any of them leads to the same weights.
func (r *record) restore(job Job, log hclog.Logger) error {
	err := r.load(r.path, job)
	if errors.Is(err, fs.ErrNotExist) { // there is none yet, or the last save did not finish
		err = r.load(r.path+previous, job)
	} else if errors.Is(err, errDamaged) && r.load(r.path+previous, job) == nil {
		log.Warn("going back to the checkpoint before the last", "round", r.Round, "cause", err)
		return os.Remove(r.path) // or the next save would put it in the good one's place
	}
	if errors.Is(err, errDamaged) {
		return beyondRepair(err, job.Dir)
	}
	return err
}

func (r *record) load(path string, job Job) error {
	c, err := readCheckpoint(path)
	if err == nil {
		err = cmp.Or(c.belongsTo(job.Owner), c.suits(job.Plan, r.state))
	}
	if err == nil {
		r.checkpoint = *c
		err = codec.Unmarshal(c.State, r.state)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// save writes a checkpoint, and keeps the one before. A crash leaves at least one whole.
func (r *record) save() error {
	defer r.board.flush() // afterwards, so that the checkpoint gets the last room on a disk
	var file []byte
	codec.Lend(func(state []byte) {
		r.State = state
		file = r.encode()
		r.State = nil
	}, r.state)
	if err := disk.Rename(r.path, r.path+previous); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(r.path, file, 0o666)
}

// log adds the line of the round that was just learnt from.
func (r *record) log(metrics []Metric, s Status) error {
	r.latest = metrics
	r.board.add(Line{Round: r.Round - 1, Seconds: r.Trained.Seconds(), Actors: s.Actors, Metrics: metrics}, time.Now())
	fields := []zap.Field{zap.Int("round", r.Round-1), zap.Float64("seconds", r.Trained.Seconds())}
	for _, m := range metrics {
		fields = append(fields, zap.Float64(m.Name, m.Value))
	}
	fields = append(fields, zap.Int("actors", s.Actors), zap.Dict("tickets",
		zap.Int("issued", s.Issued), zap.Int("used", s.Used), zap.Int("duplicate", s.Duplicate),
		zap.Int("refused", s.Refused), zap.Int("stale", s.Stale), zap.Int("outstanding", s.Outstanding)),
		zap.Int("malformed_reports", s.Malformed))

	r.line.Reset()
	if err := r.logger.Write(zapcore.Entry{}, fields); err != nil {
		return err
	}
	n, err := r.metrics.WriteAt(r.line.Bytes(), r.MetricsBytes)
	r.MetricsBytes += int64(n)
	return err
}

func (r *record) close() {
	if r.metrics != nil {
		r.board.drop()
		r.metrics.Close()
	}
}
