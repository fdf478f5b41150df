package progress

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestTheTimeLeftIsAtThePaceSinceAResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New(os.Stderr, hclog.Off)
		stage := d.Begin("training", 100)
		stage.Set(50)
		for i, pause := range []time.Duration{3 * time.Second, time.Second} {
			time.Sleep(pause)
			stage.Set(51 + i)
		}
		if s := d.Standing(); s.Done != 52 || s.Left != 96*time.Second || s.Longest != 3*time.Second {
			t.Errorf("%+v", s)
		}
		stage.End()
		if d.Standing() != nil {
			t.Error("a stage that has ended still shows")
		}
	})
}
