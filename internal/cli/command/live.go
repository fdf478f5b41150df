package command

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/learner"
)

// A livePage is the report of the run that is training, as it stands.
type livePage struct {
	task     string
	display  *progress.Display
	learner  atomic.Pointer[learner.Learner]
	dir      atomic.Pointer[string] // of the run, which in a sweep changes
	sweep    atomic.Pointer[sweepStanding]
	watchers watchers
	final    []byte        // the last page that there will be
	ended    chan struct{} // final is set

	mu      sync.Mutex
	history *history
}

// A sweepStanding is how far a sweep has come.
type sweepStanding struct {
	run, runs int
	end       time.Time // that is expected, once a run has been trained
}

func newLivePage(task string, display *progress.Display) *livePage {
	return &livePage{task: task, display: display, ended: make(chan struct{})}
}

// pollEvery is how long a watcher's request is held, unless the run ends first.
const pollEvery = time.Second

func (l *livePage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	watcher := r.Header.Get("Troupe-Poll")
	if watcher != "" && l.watchers.hear(watcher) {
		select {
		case <-time.After(pollEvery):
		case <-l.ended:
		case <-r.Context().Done(): // its tab was closed
			l.watchers.forget(watcher)
			return
		}
	}
	var html []byte
	if l.hasEnded() {
		html = l.final
		defer l.watchers.forget(watcher)
	} else {
		var err error
		html, err = l.draw(l.standing)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Content-Length": fmt.Sprint(len(html)), "Cache-Control": "no-store", "Referrer-Policy": "no-referrer",
		"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	_, _ = w.Write(html) // if either fails, the browser will ask again
	_ = http.NewResponseController(w).Flush()
}

func (l *livePage) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// draw returns the run's curves so far, under the lines that describe returns.
func (l *livePage) draw(describe func(*page.Live) []string) (_ []byte, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	run := &page.Run{Task: l.task, Name: "starting"}
	if dir := l.dir.Load(); dir != nil {
		if l.history == nil || l.history.dir != *dir {
			l.history, err = readHistory(*dir)
		} else {
			err = l.history.follow()
		}
		if err != nil {
			return nil, err
		}
		run = &l.history.Run
	}
	live := &page.Live{Time: time.Now(), State: page.Working}
	run.Pending = describe(live)
	return run.LivePage(live)
}

// standing describes a run that is going on.
func (l *livePage) standing(live *page.Live) []string {
	running := l.learner.Load()
	if running == nil || l.dir.Load() == nil {
		return []string{"Starting."}
	}
	for _, a := range running.Actors() {
		live.Actors = append(live.Actors, page.Actor(a))
	}
	status := running.Status()
	lines := describeWork(live, status, l.display.Standing())
	if sweep := l.sweep.Load(); sweep != nil {
		live.Facts = append(live.Facts, page.Setting{Name: "run of the sweep", Value: fmt.Sprintf("%d of %d", sweep.run, sweep.runs)})
		if live.State == page.Working && sweep.end.After(live.Time) {
			live.Facts = append(live.Facts, page.Setting{Name: "time left in the sweep", Value: roughly(sweep.end.Sub(live.Time))})
		}
	}
	if status.Round < status.Rounds {
		live.Facts = append(live.Facts, paceFacts(status, live.Actors)...)
	}
	return lines
}

// describeWork fills in the state, the bar and the time left, and returns the lines that head the page. The stage may be nil.
func describeWork(live *page.Live, status learner.Status, stage *progress.Standing) []string {
	headline := "Preparing, tuning or evaluating."
	switch {
	case status.Round < status.Rounds:
		live.Done = status.Round
		live.Total = status.Rounds
		if len(live.Actors) == 0 {
			live.State = page.Waiting
			return []string{fmt.Sprintf("Waiting for actors, with %d of %d rounds done.", status.Round, status.Rounds)}
		}
		headline = fmt.Sprintf("Training: %d of %d rounds are done.", status.Round, status.Rounds)
	case stage != nil && stage.Total > 0:
		live.Done = stage.Done
		live.Total = stage.Total
		headline = fmt.Sprintf("Now %s: %d of %d parts are done.", stage.Name, min(stage.Done, stage.Total), stage.Total)
	case stage != nil:
		headline = fmt.Sprintf("Now %s. Parts done so far: %d.", stage.Name, stage.Done)
	}
	left := "not known yet"
	if live.Total == 0 {
		left = "cannot be foreseen"
	}
	if stage != nil {
		const leastStall = 10 * time.Second
		idle := live.Time.Sub(stage.At)
		if stage.Longest > 0 && idle > max(leastStall, 3*stage.Longest) {
			live.State = page.Stalled
			return []string{headline, "Nothing more has been done for " + page.Duration(idle) + ", which is much longer than usual."}
		}
		if stage.Left > 0 {
			left = roughly(stage.Left)
		}
	}
	live.Facts = append(live.Facts, page.Setting{Name: "time left in this stage", Value: left})
	return []string{headline, "The verdict comes when the run ends."}
}

// roughly writes an estimate of time with no more digits than it deserves.
func roughly(d time.Duration) string {
	if d > 10*time.Minute {
		d = d.Round(time.Minute)
	}
	return "about " + page.Duration(max(d, time.Second))
}

func paceFacts(s learner.Status, actors []page.Actor) []page.Setting {
	var rate float64
	for _, a := range actors {
		rate += a.PerSecond
	}
	facts := []page.Setting{{Name: "actors", Value: fmt.Sprint(len(actors))}, {Name: "results a second", Value: fmt.Sprintf("%.1f", rate)}}
	if s.Useful > 0 {
		facts = append(facts, page.Setting{Name: "actors that it could use", Value: fmt.Sprint(s.Useful)})
	}
	if spent := s.Waiting + s.Learning; spent > 0 {
		facts = append(facts, page.Setting{Name: "learner waiting", Value: fmt.Sprintf("%.0f%%", 100*s.Waiting.Seconds()/spent.Seconds())})
	}
	return facts
}

// finish serves a run's last page, and waits until every browser that follows the run has taken it.
func (l *livePage) finish(html []byte) {
	l.final = html
	close(l.ended)
	l.watchers.await()
}

// stop tells the watchers of a run that ends without a report why, and gives the command that continues it.
func (l *livePage) stop(cause error, continuation string) {
	if l.hasEnded() || !l.watchers.present() {
		return
	}
	lines := []string{"The run has ended, but its report was not written.", "The learner has printed the results, and its log has the cause."}
	if errors.Is(cause, errInterrupted) {
		lines = []string{"The run was stopped.", "It can go on from its last checkpoint, to the same result as an unbroken run."}
	} else if cause != nil {
		lines = []string{"The run has failed.", "The cause: " + strings.TrimSuffix(cause.Error(), ".") + "."}
	}
	describe := func(live *page.Live) []string {
		live.State = page.Stopped
		live.Resume = continuation
		return lines
	}
	html, err := l.draw(describe)
	if err != nil { // as when the run's folder has gone
		l.dir.Store(nil)
		html, err = l.draw(describe)
	}
	if err == nil {
		l.finish(html)
	}
}
