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

// A door decides who gets into the embedded server, and with what rights.
type door struct {
	learner, crew string // secrets that only this process and its children have
	shared        string // the user's secret, if any
	keys          Keys   // if any

	mu     sync.Mutex
	guests map[uint64]guest // by connection
}

// A guest is an actor from outside that has proved a secret or a key.
type guest struct {
	site string
	key  string // empty for the shared secret
}

// welcome lets an enrolled site be itself and nothing else. What all actors
// share serves for sites too, but only until one is enrolled.
func (m members) welcome(g guest) bool {
	if g.key == "" || g.key == m.Actor {
		return g.site == "" || len(m.Sites) == 0
	}
	return g.key == m.Sites[g.site]
}

// Check implements server.Authentication.
func (d *door) Check(c server.ClientAuthentication) bool {
	login := c.GetOpts()
	has := func(secret string) bool {
		return secret != "" && subtle.ConstantTimeCompare([]byte(login.Token), []byte(secret)) == 1
	}
	rights := protocol.ActorRights(login.Name)
	g := guest{site: protocol.Site(login.Name)}
	switch {
	case has(d.learner):
		rights = protocol.LearnerRights()
	case !protocol.ValidActor(login.Name):
		return false
	case has(d.crew):
	case has(d.shared):
		if !d.admit(c.GetID(), g) {
			return false
		}
	default:
		g.key = login.Nkey
		if !signed(login, c.GetNonce()) || !d.admit(c.GetID(), g) {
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

func (d *door) admit(connection uint64, g guest) bool {
	if d.keys == "" {
		return g.key == ""
	}
	if m, err := d.keys.members(); err != nil || !m.welcome(g) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.guests[connection] = g
	return true
}

// review turns out the guests that are no longer welcome.
func (d *door) review(s *server.Server) {
	m, err := d.keys.members()
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.guests, func(connection uint64, g guest) bool {
		if err == nil && !m.welcome(g) {
			_ = s.DisconnectClientByID(connection)
		}
		return s.GetClient(connection) == nil
	})
}
