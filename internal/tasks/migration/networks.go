package migration

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/journal"
)

const maxNetworks = 16

// networks are the deployments that a server has open, under their clients' names for them.
type networks struct {
	*deployer
	dir string
	log hclog.Logger

	mu     sync.Mutex
	byName map[string]*servedNetwork
}

type servedNetwork struct {
	mu sync.Mutex
	stateFile
	surplus bool // the server had its limit when this one was opened
	closed  bool
}

// with runs a function on a network's state, which nothing else uses meanwhile. One that
// has no deployment afterwards is closed, so that refused requests take up no room.
func (all *networks) with(path serve.Path, use func(*servedNetwork) error) error {
	name := path("network")
	if err := serve.CheckName("network", name); err != nil {
		return err
	}
	n := all.find(name)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return all.with(path, use)
	}
	defer func() {
		if n.deployment == nil || n.surplus {
			all.close(name, n)
		}
	}()
	if n.file == nil {
		file, err := journal.Open(journal.Path(all.dir, name, "state"))
		if errors.Is(err, journal.ErrLocked) {
			return serve.Refuse(http.StatusConflict, "the network's state cannot be used: %v. Use another name, or give each server its own --states", err)
		}
		if err != nil {
			return serve.Refuse(http.StatusServiceUnavailable, "the state cannot be kept: %v. The server needs a --states folder that it can write to", err)
		}
		n.file = file
	}
	return use(n)
}

func (all *networks) find(name string) *servedNetwork {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName[name] == nil {
		all.byName[name] = &servedNetwork{
			stateFile: stateFile{deployer: all.deployer, remedy: "To start afresh, DELETE it and send the history"},
			surplus:   len(all.byName) >= maxNetworks,
		}
	}
	return all.byName[name]
}

func (all *networks) close(name string, n *servedNetwork) {
	n.closed = true
	if n.file != nil {
		n.file.Close()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byName, name)
}

func (all *networks) next(ctx context.Context, path serve.Path, r *slotRequest) (answer reply, _ error) {
	u, err := all.scenario.updateOf(r)
	if err != nil {
		return reply{}, err
	}
	err = all.with(path, func(n *servedNetwork) error {
		if n.surplus {
			return serve.Full(maxNetworks, "network")
		}
		begun, err := n.open()
		if err != nil {
			return err
		}
		if !begun {
			answer.Notes, err = all.scenario.historyNotes(u)
			answer.Notes = append([]string{firstNote(u)}, answer.Notes...)
		}
		if err != nil {
			return err
		}
		notes, err := n.next(ctx, u)
		if err != nil {
			return err
		}
		answer.slotPlan = n.deployment.plan()
		answer.Notes = append(answer.Notes, notes...)
		if begun {
			answer.Notes = append(answer.Notes, n.deployment.meterNotes()...)
		}
		if n.untidy() {
			go all.tidy(n)
		}
		return nil
	})
	return answer, err
}

// tidy rewrites a file after a request has been answered, since that takes several times as long as one.
func (all *networks) tidy(n *servedNetwork) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || !n.untidy() {
		return
	}
	if err := n.rewrite(n.deployment); err != nil { // the old file is whole, and the next request tries again
		all.log.Error("a network's state cannot be kept", "cause", err)
	}
}

// A status is a deployment's last plan, and what that was made from.
type status struct {
	slotPlan
	situation
	Debt float64 `json:"debt"`
	File string  `json:"file"`
}

func (all *networks) status(path serve.Path) (answer status, err error) {
	err = all.with(path, func(n *servedNetwork) error {
		begun, err := n.open()
		if err != nil {
			return err
		}
		if !begun {
			return serve.Refuse(http.StatusNotFound, "no network has that name yet: POST its history first")
		}
		progress := n.deployment.operator.Progress
		answer = status{slotPlan: n.deployment.plan(), situation: all.scenario.situationOf(progress.Opening), Debt: progress.Planned.Debt, File: n.file.Name()}
		return nil
	})
	return answer, err
}

func (all *networks) forget(path serve.Path) (answer serve.Forgotten, err error) {
	err = all.with(path, func(n *servedNetwork) error {
		_, answer.Forgotten, _ = n.file.Read() // one that cannot be read is forgotten too
		n.deployment = nil
		if err := n.file.Remove(); err != nil {
			return serve.Refuse(http.StatusServiceUnavailable, "the state cannot be removed: %v", err)
		}
		return nil
	})
	return answer, err
}
