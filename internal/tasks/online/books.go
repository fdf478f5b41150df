package online

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/journal"
)

const maxBooks = 16

// Keeping is the flags that say how a server's books outlast it.
type Keeping struct {
	Books       string `placeholder:"DIR" xor:"books" help:"Where the books of /online are kept, so that they survive a restart. Default: books in the run folder, or FILE.books beside a policy file."`
	MemoryBooks bool   `xor:"books" help:"Keep the books in memory alone. Each then refuses requests until the client has PUT what it holds."`
}

// dir returns where the books of a run go, or "" for memory.
func (k Keeping) dir(run string) string {
	if k.MemoryBooks || k.Books != "" {
		return k.Books
	}
	return journal.Folder(run, "books")
}

// Endpoints returns those of a task's books, under /online.
func Endpoints[G Given, A Answer](k Keeping, run string, rules *Rules[G, A], example G, log hclog.Logger) []serve.Endpoint {
	const path = "/online/{book}"
	all := &books[G, A]{rules: rules, dir: k.dir(run), log: log, byName: map[string]*servedBook[G, A]{}}
	if all.dir != "" {
		log.Info("books are kept", "in", all.dir)
	}
	trial := serve.Post(path, "", example, func(_ context.Context, given *G) (A, error) {
		return newStream(rules).answer(given, func(*Booking[G, A]) error { return nil })
	})
	return []serve.Endpoint{
		serve.WithBody(http.MethodPost, path, "Answer a request on what the book's others leave free, and hold its capacity for its lifetime.", all.answer).ShownAs(trial),
		serve.OnPath(http.MethodGet, path, "List what a book holds.", all.list),
		serve.WithBody(http.MethodPut, path, `Replace a book with a listing. {"held": []} is an empty one.`, all.restore),
		serve.OnPath(http.MethodDelete, path, "Forget a book, and all that it holds.", all.forget),
		serve.OnPath(http.MethodDelete, path+"/{id}", "Release a request before its time.", all.release),
		serve.Unnamed[G]("/online", "book"),
	}
}

// books are those that a server has open.
type books[G Given, A Answer] struct {
	rules *Rules[G, A]
	dir   string
	log   hclog.Logger

	mu     sync.Mutex
	byName map[string]*servedBook[G, A]
}

// A servedBook is a stream, and its file if it has one.
type servedBook[G Given, A Answer] struct {
	mu      sync.Mutex
	stream  *stream[G, A]   // nil until it has been opened
	journal *bookFile[G, A] // nil in memory
	exists  bool            // it has a file, or a client has restored it
	fault   error           // why it may hold what the server does not know of
	surplus bool            // the server had its limit of books when this one was opened
	closed  bool
}

// with runs a function on a book, which nothing else uses meanwhile. A book that does not
// exist afterwards is closed, so that refused requests take up no room.
func (all *books[G, A]) with(path serve.Path, use func(*servedBook[G, A]) error) error {
	name := path("book")
	if err := serve.CheckName("book", name); err != nil {
		return err
	}
	b := all.find(name)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return all.with(path, use)
	}
	defer func() {
		if !b.exists {
			all.close(name, b)
		}
	}()
	if b.stream == nil {
		if err := all.open(name, b); err != nil {
			return err
		}
	}
	return use(b)
}

func (all *books[G, A]) find(name string) *servedBook[G, A] {
	all.mu.Lock()
	defer all.mu.Unlock()
	b := all.byName[name]
	if b == nil {
		b = &servedBook[G, A]{surplus: len(all.byName) >= maxBooks}
		all.byName[name] = b
	}
	return b
}

func (all *books[G, A]) open(name string, b *servedBook[G, A]) (err error) {
	b.stream = newStream(all.rules)
	if all.dir == "" {
		b.fault = errors.New("the server keeps its books in memory, and has not been told what this one holds")
		return nil
	}
	b.journal, err = openBookFile[G, A](all.dir, name)
	if errors.Is(err, journal.ErrLocked) {
		return serve.Refuse(http.StatusConflict, "the book cannot be used: another server has it open. Use another name, or give each server its own --books")
	}
	if err != nil {
		return all.unkept(err)
	}
	b.exists, b.fault = b.journal.read(b.stream)
	if b.fault == nil {
		b.fault = b.stream.verify()
	}
	return nil
}

func (all *books[G, A]) close(name string, b *servedBook[G, A]) {
	b.closed = true
	if b.journal != nil {
		b.journal.Close()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byName, name)
}

// unkept is the error of a change that could not be stored, and so did not happen.
func (all *books[G, A]) unkept(err error) error {
	all.log.Error("a book cannot be kept", "cause", err)
	return serve.Refuse(http.StatusServiceUnavailable,
		"the book cannot be kept, so nothing was changed: %v. The server needs a --books folder that it can write to, or --memory-books", err)
}

func (b *servedBook[G, A]) unusable() error {
	return serve.Refuse(http.StatusConflict, `the book must be restored: %v. PUT what it holds, or {"held": []} for nothing`, b.fault)
}

func (all *books[G, A]) record(b *servedBook[G, A], e event[G, A]) error {
	if b.journal == nil {
		return nil
	}
	if err := b.journal.append(b.stream, e); err != nil {
		return all.unkept(err)
	}
	b.exists = true
	return nil
}

func (all *books[G, A]) answer(ctx context.Context, path serve.Path, given *G) (answer A, err error) {
	err = all.with(path, func(b *servedBook[G, A]) error {
		if b.surplus && !b.exists {
			return serve.Full(maxBooks, "book")
		}
		if b.fault != nil {
			return b.unusable()
		}
		if ctx.Err() != nil { // it ran out of time while it waited for the book
			return ctx.Err()
		}
		answer, err = b.stream.answer(given, func(booking *Booking[G, A]) error {
			if ctx.Err() != nil { // the client is told that it got no answer, so nothing may be held
				return ctx.Err()
			}
			return all.record(b, event[G, A]{Hold: booking})
		})
		return err
	})
	return answer, err
}

// list gives even a book that no longer suits the network, so that its client can mend it.
func (all *books[G, A]) list(path serve.Path) (listing *Listing[G, A], err error) {
	err = all.with(path, func(b *servedBook[G, A]) error {
		if b.fault != nil && !errors.Is(b.fault, errUnsuited) {
			return b.unusable()
		}
		listing = b.stream.list()
		return nil
	})
	return listing, err
}

type restored struct {
	Restored int `json:"restored"`
}

func (all *books[G, A]) restore(ctx context.Context, path serve.Path, listing *Listing[G, A]) (restored, error) {
	bookings := slices.Concat(listing.Left, listing.Held)
	if len(bookings) > maxKnown || slices.Contains(bookings, nil) {
		return restored{}, strictjson.Errorf("held", "must be a list of at most %d objects", maxKnown)
	}
	s := newStream(all.rules)
	s.earliestS = listing.EarliestS
	for _, booking := range bookings {
		s.add(booking)
	}
	s.accepted = 0 // a listing is not in the order of acceptance
	if err := s.verify(); err != nil {
		return restored{}, strictjson.Errorf("held", "cannot be held: %v", err)
	}
	return restored{Restored: len(bookings)}, all.with(path, func(b *servedBook[G, A]) error {
		if b.surplus && !b.exists {
			return serve.Full(maxBooks, "book")
		}
		if ctx.Err() != nil { // its client has been told that it failed, and may have gone on with the old book
			return ctx.Err()
		}
		if b.journal != nil {
			if err := b.journal.write(s); err != nil {
				return all.unkept(err)
			}
		}
		b.stream = s
		b.exists = true
		b.fault = nil
		return nil
	})
}

func (all *books[G, A]) forget(path serve.Path) (answer serve.Forgotten, err error) {
	err = all.with(path, func(b *servedBook[G, A]) error {
		if b.journal != nil {
			if err := b.journal.Remove(); err != nil {
				return all.unkept(err)
			}
		}
		answer.Forgotten = b.exists
		b.exists = false
		return nil
	})
	return answer, err
}

type released struct {
	Released bool `json:"released"`
}

// release may also mend a book, by taking out the request that no longer suits the network.
func (all *books[G, A]) release(path serve.Path) (answer released, err error) {
	id := path("id")
	err = all.with(path, func(b *servedBook[G, A]) error {
		if b.fault != nil && !errors.Is(b.fault, errUnsuited) {
			return b.unusable()
		}
		if b.stream.byID[id] == nil {
			return nil
		}
		if err := all.record(b, event[G, A]{Release: id}); err != nil {
			return err
		}
		b.stream.release(id)
		answer.Released = true
		if b.fault != nil {
			b.fault = b.stream.verify()
		}
		return nil
	})
	return answer, err
}
