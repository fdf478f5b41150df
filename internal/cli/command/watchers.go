package command

import (
	"maps"
	"sync"
	"time"
)

// watchers are the browsers that follow the live page, by the names that they chose.
type watchers struct {
	mu    sync.Mutex
	heard map[string]time.Time
}

const (
	// watcherSilence is how long one that has stopped asking still counts. It bounds the wait at the end of a run.
	watcherSilence = 5 * time.Second
	maxWatchers    = 1000
	maxWatcherName = 64
)

// hear notes a request, and reports whether it should be held, as all but a watcher's first are.
func (w *watchers) hear(name string) (hold bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expire()
	_, known := w.heard[name]
	if !known && (len(w.heard) >= maxWatchers || len(name) > maxWatcherName) {
		return true
	}
	if w.heard == nil {
		w.heard = map[string]time.Time{}
	}
	w.heard[name] = time.Now()
	return known
}

func (w *watchers) expire() {
	maps.DeleteFunc(w.heard, func(_ string, at time.Time) bool { return time.Since(at) > watcherSilence })
}

func (w *watchers) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.heard, name)
}

func (w *watchers) present() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expire()
	return len(w.heard) > 0
}

// await returns once all have been forgotten or are silent.
func (w *watchers) await() {
	deadline := time.Now().Add(watcherSilence)
	for w.present() && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}
