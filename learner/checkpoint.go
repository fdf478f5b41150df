package learner

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A checkpoint file is a line that names its format, msgpack, and the SHA-256
// of both. Format 1 has no owner. In its place it has a hash of the job's Kind and
// Spec, as the release that wrote it encoded them.
const (
	checkpointMagic   = "troupe checkpoint "
	checkpointFormat  = "2"
	formatWithNoOwner = "1"
)

type checkpoint struct {
	Owner        *Owner // nil in format 1
	Format1Hash  []byte `msgpack:"Job,omitempty"`
	position     `msgpack:",inline"`
	State        []byte // the method's
	Trained      time.Duration
	MetricsBytes int64 // how much of metrics.jsonl belongs to the rounds before Round
}

// An Owner says which job a checkpoint belongs to, in terms that outlast a release.
type Owner struct {
	Run   string // the hash of the settings and inputs that the run folder stores
	Stage string // empty for the run's last job
}

// encode makes room for the whole file at once, since each copy of it is several times the model.
func (c *checkpoint) encode() []byte {
	const otherBytes, lengthBytes = 1024, 5
	size := otherBytes + len(c.State)
	for _, part := range slices.Concat(c.Params, c.Snapshots) {
		size += lengthBytes + len(part)
	}
	file := bytes.NewBuffer(make([]byte, 0, size))
	file.WriteString(checkpointMagic + checkpointFormat + "\n")
	codec.Write(file, c)
	sum := sha256.Sum256(file.Bytes())
	return append(file.Bytes(), sum[:]...)
}

var errDamaged = errors.New("the checkpoint is damaged")

func decodeCheckpoint(file []byte) (*checkpoint, error) {
	body := file[:max(0, len(file)-sha256.Size)]
	sum := sha256.Sum256(body)
	body, ours := bytes.CutPrefix(body, []byte(checkpointMagic))
	if !ours || !bytes.HasSuffix(file, sum[:]) {
		return nil, errDamaged
	}
	line, body, _ := bytes.Cut(body, []byte("\n"))
	format := string(line)
	if format != checkpointFormat && format != formatWithNoOwner {
		return nil, errors.New("a later release wrote the checkpoint: upgrade Troupe")
	}
	c := new(checkpoint)
	if err := codec.Unmarshal(body, c); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if format == checkpointFormat && c.Owner == nil {
		return nil, errDamaged
	}
	return c, nil
}

// belongsTo returns an error if the checkpoint names another owner.
func (c *checkpoint) belongsTo(owner Owner) error {
	switch {
	case c.Owner == nil:
		return nil
	case c.Owner.Run != owner.Run:
		return errors.New("the checkpoint was written by a run with other settings or inputs")
	case c.Owner.Stage != owner.Stage:
		return errors.New("the checkpoint was written by another stage of the run")
	}
	return nil
}

// fits returns an error unless the plan's tickets can go on from the checkpoint.
func (c *checkpoint) fits(plan Plan) error {
	switch {
	case c.MetricsBytes < 0 || c.Round < 0:
		return errDamaged
	case c.Round > plan.Rounds && !plan.Extensible:
		return fmt.Errorf("the checkpoint is of round %d, and the settings now give only %d rounds", c.Round, plan.Rounds)
	case len(c.Snapshots) != plan.Shards:
		return fmt.Errorf("the checkpoint has %d shards, and the settings now give %d", len(c.Snapshots), plan.Shards)
	case len(c.Params) != min(c.Round+1, plan.versions()):
		return errors.New("the checkpoint was written with another lag than the settings now give")
	}
	return nil
}
