package broker

import (
	"crypto/subtle"
	"encoding/base64"
	"maps"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/troupe/troupe/protocol"
)

// An authenticator decides who gets into the embedded server, and with what rights.
type authenticator struct {
	learner, local string // secrets that only this process and its children have
	shared         string // the user's secret, if any
	keys           Keys   // if any

	mu      sync.Mutex
	remotes map[uint64]remote // by connection
}

// A remote is an actor from outside that has proved a secret or a key.
type remote struct {
	site string
	key  string // empty for the shared secret
}

// allows lets an enrolled site be itself and nothing else. What all actors
// share serves for sites too, but only until one is enrolled.
func (m members) allows(r remote) bool {
	if r.key == "" || r.key == m.Actor {
		return r.site == "" || len(m.Sites) == 0
	}
	return r.key == m.Sites[r.site]
}

// Check implements server.Authentication.
func (a *authenticator) Check(c server.ClientAuthentication) bool {
	login := c.GetOpts()
	has := func(secret string) bool {
		return secret != "" && subtle.ConstantTimeCompare([]byte(login.Token), []byte(secret)) == 1
	}
	rights := protocol.ActorRights(login.Name)
	r := remote{site: protocol.Site(login.Name)}
	switch {
	case has(a.learner):
		rights = protocol.LearnerRights()
	case !protocol.ValidActor(login.Name):
		return false
	case has(a.local):
	case has(a.shared):
		if !a.admit(c.GetID(), r) {
			return false
		}
	default:
		r.key = login.Nkey
		if !signed(login, c.GetNonce()) || !a.admit(c.GetID(), r) {
			return false
		}
	}
	c.RegisterUser(&server.User{Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: rights.Publish}, Subscribe: &server.SubjectPermission{Allow: rights.Subscribe},
	}})
	return true
}

func signed(login *server.ClientOpts, nonce []byte) bool {
	key, err := nkeys.FromPublicKey(login.Nkey)
	signature, _ := base64.RawURLEncoding.DecodeString(login.Sig)
	return err == nil && key.Verify(nonce, signature) == nil
}

func (a *authenticator) admit(connection uint64, r remote) bool {
	if a.keys == "" {
		return r.key == ""
	}
	if m, err := a.keys.members(); err != nil || !m.allows(r) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.remotes[connection] = r
	return true
}

// review turns out the remotes that are no longer welcome.
func (a *authenticator) review(s *server.Server) {
	m, err := a.keys.members()
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.remotes, func(connection uint64, r remote) bool {
		if err == nil && !m.allows(r) {
			_ = s.DisconnectClientByID(connection)
		}
		return s.GetClient(connection) == nil
	})
}
