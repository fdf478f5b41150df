package command_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/learner"
)

// watchBoard starts TensorBoard on a folder, and returns a function that gives a tag's steps and values.
func watchBoard(t *testing.T, sh *commandtest.Shell, dir string, fast bool) func(tag string) [][2]float64 {
	log, err := os.Create(sh.Path("board.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	board := exec.CommandContext(t.Context(), "tensorboard", "--logdir", dir, "--host", "127.0.0.1", "--port", "0", "--reload_interval", "1", fmt.Sprint("--load_fast=", fast))
	board.Stderr = log
	board.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	if err := board.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = board.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	var url string
	address := regexp.MustCompile(`http://127.0.0.1:\d+/`)
	sh.Await("TensorBoard", func() bool {
		select {
		case <-ended:
			t.Fatal(sh.Read("board.log"))
		default:
		}
		url = address.FindString(sh.Read("board.log"))
		return url != ""
	})
	return func(tag string) (points [][2]float64) {
		time.Sleep(100 * time.Millisecond)
		response, err := http.Get(url + "data/plugin/scalars/scalars?run=.&tag=" + tag)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var events [][3]float64
		_ = json.NewDecoder(response.Body).Decode(&events) // there are none until it has read the tag
		for _, e := range events {
			points = append(points, [2]float64{e[1], e[2]})
		}
		return points
	}
}

func TestTensorBoardFollowsARunThroughACrash(t *testing.T) {
	commandtest.Need(t, "tensorboard")
	for name, fast := range map[string]bool{"with its Python reader": false, "with its data server": true} {
		t.Run(name, func(t *testing.T) {
			const rounds = 600
			sh := commandtest.New(t)
			recorded := func() (seconds, loss [][2]float64) {
				if _, err := learner.ReadLines(sh.Path("run"), 0, func(l learner.Line) {
					at := slices.IndexFunc(l.Metrics, func(m learner.Metric) bool { return m.Name == "critic_loss" })
					seconds = append(seconds, [2]float64{float64(l.Round), float64(float32(l.Seconds))})
					loss = append(loss, [2]float64{float64(l.Round), float64(float32(l.Metrics[at].Value))})
				}); err != nil {
					t.Fatal(err)
				}
				return seconds, loss
			}
			for len(sh.Read("run/config.yaml")) == 0 {
				first := sh.Start(fmt.Sprint("learner cartpole --out run --workers 1 --envs 4 --horizon 16 --hidden 8 --minibatch 64 --steps ", 64*rounds))
				sh.AwaitRounds("run", 20)
				_ = first.Process.Signal(os.Interrupt)
				_ = first.Wait()
				if sh.Rounds("run") > rounds/2 { // the signal came too late
					_ = os.RemoveAll(sh.Path("run"))
				}
			}
			early := sh.Read("run/checkpoint")
			sh.Start("learner resume run --workers 1").Output()

			// As after a crash, the events run on past the checkpoint, and end in the middle of a record.
			files, _ := filepath.Glob(sh.Path("run/*tfevents*"))
			if len(files) != 2 || sh.Read("run/"+filepath.Base(files[0])) != "" || os.Truncate(files[1], int64(len(sh.Read("run/"+filepath.Base(files[1])))-7)) != nil {
				t.Fatal(files)
			}
			sh.Write("run/checkpoint", early)
			shown := watchBoard(t, sh, sh.Path("run"), fast)
			before, _ := recorded()
			sh.Await("the rounds before the crash", func() bool { return slices.Equal(shown("run/seconds"), before[:rounds-1]) })

			sh.Start("learner resume run --workers 1").Output()
			seconds, loss := recorded()
			if len(seconds) != rounds || slices.Equal(seconds, before) {
				t.Fatalf("%d rounds, none of them done again", len(seconds))
			}
			sh.Await("each round, once", func() bool {
				return slices.Equal(shown("run/seconds"), seconds) && slices.Equal(shown("learning/critic_loss"), loss)
			})
		})
	}
}
