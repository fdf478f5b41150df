package command

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/learner"
)

// A livePage is the report of the run that is training, as it stands.
type livePage struct {
	task    string
	learner atomic.Pointer[learner.Learner]
	dir     atomic.Pointer[string] // of the run, which in a sweep changes
	final   atomic.Pointer[[]byte]
	polled  atomic.Pointer[time.Time] // when a browser that keeps asking last did
	taken   chan struct{}             // such a one has the final page

	mu      sync.Mutex
	history *history
}

// pollEvery is the pause in the page's script.
const pollEvery = time.Second

func (l *livePage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	polls := r.Header.Get("Troupe-Poll") != ""
	final := l.final.Load()
	html := []byte(nil)
	err := error(nil)
	if final != nil {
		html = *final
	} else if html, err = l.draw(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Content-Length": fmt.Sprint(len(html)), "Cache-Control": "no-store", "Referrer-Policy": "no-referrer",
		"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	if polls {
		l.polled.Store(new(time.Now()))
	}
	_, _ = w.Write(html) // the browser will ask again
	if polls && final != nil && http.NewResponseController(w).Flush() == nil {
		select {
		case l.taken <- struct{}{}:
		default:
		}
	}
}

func (l *livePage) draw() (_ []byte, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dir := l.dir.Load()
	running := l.learner.Load()
	if dir == nil || running == nil {
		return (&page.Run{Task: l.task, Name: "starting", Pending: []string{"Starting."}}).LivePage(new(page.Live))
	}
	if l.history == nil || l.history.dir != *dir {
		l.history, err = readHistory(*dir)
	} else {
		err = l.history.follow()
	}
	if err != nil {
		return nil, err
	}
	s := running.Status()
	live := &page.Live{Round: s.Round, Rounds: s.Rounds}
	var rate float64
	for _, a := range running.Actors() {
		live.Actors = append(live.Actors, page.Actor(a))
		rate += a.PerSecond
	}
	switch {
	case s.Round == s.Rounds:
		l.history.Pending = []string{"Preparing, tuning or evaluating.", "The verdict comes when the run ends."}
		return l.history.LivePage(live)
	case len(live.Actors) == 0:
		l.history.Pending = []string{fmt.Sprintf("Waiting for actors, with %d of %d rounds done.", s.Round, s.Rounds)}
	default:
		l.history.Pending = []string{fmt.Sprintf("Training: %d of %d rounds are done.", s.Round, s.Rounds), "The verdict comes when the run ends."}
	}
	live.Facts = []page.Setting{{Name: "actors", Value: fmt.Sprint(len(live.Actors))}, {Name: "results a second", Value: fmt.Sprintf("%.1f", rate)}}
	if s.Useful > 0 {
		live.Facts = append(live.Facts, page.Setting{Name: "actors that it could use", Value: fmt.Sprint(s.Useful)})
	}
	if spent := s.Waiting + s.Learning; spent > 0 {
		live.Facts = append(live.Facts, page.Setting{Name: "learner waiting", Value: fmt.Sprintf("%.0f%%", 100*s.Waiting.Seconds()/spent.Seconds())})
	}
	return l.history.LivePage(live)
}

// finish serves a run's final page. If a browser is following the run, it waits for that to take it.
func (l *livePage) finish(ctx context.Context, html []byte) {
	l.final.Store(&html)
	if polled := l.polled.Load(); polled != nil {
		select {
		case <-l.taken:
		case <-ctx.Done():
		case <-time.After(time.Until(polled.Add(3 * pollEvery))):
		}
	}
}
