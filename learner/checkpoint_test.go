package learner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/codec/codectest"
)

func sampleCheckpoint() []byte {
	return (&checkpoint{Owner: &Owner{Run: "run"}, position: position{3, [][]byte{{1}}, [][]byte{{2}}}, State: codec.Marshal(1)}).encode()
}

func TestNoDamageToACheckpointGoesUnnoticed(t *testing.T) {
	good := sampleCheckpoint()
	if c, err := decodeCheckpoint(good); err != nil || c.fits(Plan{Rounds: 5, Shards: 1}) != nil || c.Round != 3 {
		t.Fatal(c, err)
	}
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		for _, file := range [][]byte{flipped, good[:i]} {
			if _, err := decodeCheckpoint(file); !errors.Is(err, errDamaged) {
				t.Errorf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestCheckpointFormats(t *testing.T) {
	for format, want := range map[string]string{"1": "<nil>", "2": "damaged", "3": "a later release"} {
		withNoOwner := slices.Concat([]byte(checkpointMagic+format+"\n"), codec.Marshal(&checkpoint{}))
		sum := sha256.Sum256(withNoOwner)
		if _, err := decodeCheckpoint(append(withNoOwner, sum[:]...)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("format %s: %v", format, err)
		}
	}
}

// FuzzCheckpoint gives each input its right checksum, which it would never find.
func FuzzCheckpoint(f *testing.F) {
	good := sampleCheckpoint()
	f.Add(good[:len(good)-sha256.Size])
	f.Add([]byte(checkpointMagic + checkpointFormat + "\n\x81\xa6Params\xdd\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, body []byte) {
		defer codectest.Bounded(t, body)()
		sum := sha256.Sum256(body)
		plan := Plan{Rounds: 5, Shards: 1}
		if c, err := decodeCheckpoint(slices.Concat(body, sum[:])); err == nil && c.fits(plan) == nil {
			newLedger[int](plan, c.position).at.versions()
			_ = codec.Unmarshal(c.State, new(ppo.State))
		}
	})
}
