package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/learner"
)

// A history is what a run's folder says of its settings and its training. It can follow one that is still growing.
type history struct {
	page.Run
	dir  string
	jobs map[string]*jobHistory // by stage
}

type jobHistory struct {
	offset int64
	rounds int
	curves []*page.Curve
}

func readHistory(dir string) (*history, error) {
	path := filepath.Join(dir, runfolder.Config)
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	if c.Task == "" {
		return nil, fmt.Errorf("%s names no task", path)
	}
	h := &history{Run: page.Run{Task: c.Task, Name: folderName(dir)}, dir: dir, jobs: map[string]*jobHistory{}}
	for key, values := range c.All() {
		h.Settings = append(h.Settings, page.Setting{Name: key, Value: strings.Join(values, ", ")})
	}
	inputs, err := runfolder.ReadInputs(dir)
	if hash := runfolder.InputsHash(inputs); hash != "" {
		h.Settings = append(h.Settings, page.Setting{Name: page.Inputs, Value: hash})
	}
	return h, cmp.Or(err, h.follow())
}

// folderName is all of its path that a page shows, since a page may be passed on.
func folderName(dir string) string {
	whole, _ := filepath.Abs(dir)
	return filepath.Base(cmp.Or(whole, dir))
}

// follow reads the rounds that have been recorded since it last did.
func (h *history) follow() error {
	stages, err := runfolder.Stages(h.dir)
	h.Stages = nil
	for _, stage := range stages {
		job := cmp.Or(h.jobs[stage], new(jobHistory))
		offset, failure := learner.ReadLines(filepath.Join(h.dir, stage), job.offset, job.add)
		job.offset = offset
		h.jobs[stage] = job
		if !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
		if len(job.curves) > 0 {
			h.Stages = append(h.Stages, page.Stage{Name: stage, Curves: job.curves})
		}
	}
	return err
}

// leading are the metrics that say whether a job learns. Their curves come first.
var leading = []string{"return", "reward", "loss", "delay_ms", "budget_used"}

func (j *jobHistory) add(line learner.Line) {
	if line.Round < j.rounds { // a resumed job has written it again
		return
	}
	j.rounds = line.Round + 1
	x := float64(j.rounds)
	steps := slices.IndexFunc(line.Metrics, func(m learner.Metric) bool { return m.Name == "steps" })
	if steps >= 0 {
		x = line.Metrics[steps].Value
	}
	for _, m := range line.Metrics {
		if m.Name != "steps" && m.Name != "episodes" {
			j.curve(m.Name, steps < 0).Add(x, m.Value)
		}
	}
}

func (j *jobHistory) curve(name string, byRound bool) *page.Curve {
	if at := slices.IndexFunc(j.curves, func(c *page.Curve) bool { return c.Name == name }); at >= 0 {
		return j.curves[at]
	}
	c := &page.Curve{Name: name, Rounds: byRound}
	j.curves = append(j.curves, c)
	rank := func(c *page.Curve) uint { return uint(slices.Index(leading, c.Name)) } // −1 wraps to the greatest
	slices.SortStableFunc(j.curves, func(a, b *page.Curve) int { return cmp.Compare(rank(a), rank(b)) })
	return c
}
