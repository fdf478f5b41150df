package forecast

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/task"
)

// rejoin starts the site that the first release stored, and offers it its federation again.
func rejoin(t *testing.T, sh *commandtest.Shell, flags ...string) error {
	var h host
	if _, err := kong.Must(&h).Parse(append(flags, "--data", sh.Path("inputs/north.csv"), "--out", sh.Path("site"))); err != nil {
		t.Fatal(err)
	}
	sites, err := h.Open(task.Streams{Out: io.Discard, Log: hclog.NewNullLogger()}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer sites[0].Close()
	var federation trainer
	if _, err := kong.Must(&federation, Task.Defaults).Parse([]string{"--hidden=2", "--window=12", "--horizon=2"}); err != nil {
		t.Fatal(err)
	}
	_, err = sites[0].Build(sitesKind, codec.Marshal(&charter{Run: sh.Read("finished/federation/id"), Settings: federation.Model, Sites: 1}))
	return err
}

func TestAReturningSiteReplacesNothingThatItTrainedOn(t *testing.T) {
	sh := commandtest.New(t).Copy(".", "../../cli/command/testdata/stored")
	const kept = "site/inputs/data/north.csv"
	rows := sh.Read(kept)
	settings := sh.Read("site/config.yaml")
	if err := rejoin(t, sh, "--columns=cpu"); err == nil || !strings.Contains(err.Error(), `columns was not set and is now "cpu"`) {
		t.Errorf("with other columns: %v", err)
	}
	sh.Write("inputs/north.csv", rows+"2024-01-06T00:00:00Z,40,400\n")
	if err := rejoin(t, sh); err == nil || !strings.Contains(err.Error(), "north.csv has changed") {
		t.Errorf("with other rows, once finished: %v", err)
	}
	if sh.Read(kept) != rows || sh.Read("site/config.yaml") != settings {
		t.Error("it wrote before it refused")
	}

	if err := os.Remove(sh.Path("site/results")); err != nil {
		t.Fatal(err)
	}
	if err := rejoin(t, sh); err != nil || sh.Read(kept) == rows {
		t.Errorf("an unfinished site did not take up its new row: %v", err)
	}
}
