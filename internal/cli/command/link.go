package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// connectionFlags are those by which a learner or an actor meets the network.
type connectionFlags struct {
	TokenFile string `type:"path" placeholder:"FILE" help:"A file with a secret, an NKey seed, or a credential from a run's keys folder. A learner without one makes credentials for its actors."`
	HTTP      string `name:"http" placeholder:"HOST:PORT" help:"Serve /metrics, /healthz and /readyz here, and at / a learner's live report. Without a HOST, on loopback."`
	Outside   struct {
		Creds     string `type:"path" placeholder:"FILE" help:"A NATS credentials file, or an NKey seed."`
		User      string `name:"nats-user" placeholder:"NAME" help:"The user whose password is in --token-file."`
		CA        string `name:"tls-ca" type:"path" placeholder:"FILE" help:"The authority that signed the server's certificate. Default: the system's."`
		Cert      string `name:"tls-cert" type:"path" placeholder:"FILE" help:"A client certificate."`
		Key       string `name:"tls-key" type:"path" placeholder:"FILE" help:"Its key."`
		Plaintext bool   `help:"Use a credential beyond loopback even if the server has no TLS."`
	} `embed:"" group:"An outside NATS server"`
}

func (c *connectionFlags) access(url string) (broker.Access, error) {
	o := c.Outside
	access := broker.Access{URL: url, User: o.User, Creds: o.Creds, CA: o.CA, Cert: o.Cert, Key: o.Key, Plaintext: o.Plaintext}
	if err := access.Check(); err != nil {
		return access, err
	}
	switch {
	case url == "" && access != broker.Access{}:
		return access, errors.New("--creds, --nats-user, --plaintext and the --tls flags are for the server that --nats names")
	case c.TokenFile == "":
		return access, nil
	case o.Creds != "":
		return access, errors.New("give --token-file or --creds, not both")
	}
	text, err := textfile.Read(c.TokenFile)
	if err == nil {
		access.Credential, err = broker.ParseCredential(string(text))
	}
	if err != nil {
		return access, fmt.Errorf("--token-file: %w", err)
	}
	return access, nil
}

// A link is a learner's connection, and its server unless that is outside.
type link struct {
	*machineFlags
	run       string        // the name by which actors ask for the learner
	local     broker.Access // for local actors
	conn      *broker.Conn
	listening broker.Listening
	server    *broker.Server
}

// link does all that it can before there is a run folder, so that a refusal leaves none.
func (m *machineFlags) link(log hclog.Logger) (*link, error) {
	access, err := m.access(m.NATS)
	if err := cmp.Or(validate.Between("--workers", m.Workers, 0, maxWorkers), err); err != nil {
		return nil, err
	}
	l := &link{machineFlags: m, local: access}
	l.listening = broker.Listening{Address: cmp.Or(m.Listen, "127.0.0.1:0"), Secret: access.Secret, Log: log}
	switch {
	case m.NATS != "":
		l.conn, err = broker.Connect(access, log)
	case access.Seed != "":
		err = errors.New("the embedded server knows the credentials of its own run: leave out --token-file, or put a plain secret in it")
	default:
		err = l.listening.Check()
	}
	return l, err
}

// complete starts the embedded server. One that others may join keeps its keys in the run folder.
func (l *link) complete(dir string) (err error) {
	if l.conn != nil {
		return nil
	}
	keys := filepath.Join(dir, runfolder.Keys)
	if _, err := os.Stat(keys); err == nil || l.Workers == 0 || l.Listen+l.TokenFile != "" {
		l.listening.Keys = broker.Keys(keys)
	}
	if l.server, err = broker.Serve(l.listening); err != nil {
		return err
	}
	l.local = l.server.LocalActor
	l.conn, err = broker.Connect(l.server.Learner, l.listening.Log)
	return err
}

// invitation returns the command by which an actor or a site can join, if one can.
func (l *link) invitation(asSite bool) string {
	switch {
	case l.server == nil && l.local.Pin != "": // the learner's own credential is not for actors
		return "actor" + word("nats", l.NATS) + word("run", l.run) + word("token-file", broker.ActorToken) + l.outsideWords()
	case l.server == nil:
		return "actor" + word("nats", l.NATS) + word("run", l.run) + word("token-file", l.TokenFile) + l.outsideWords()
	case l.listening.Keys != "" && asSite && l.listening.Keys.HasSites():
		return "actor" + word("nats", l.server.URL) + word("token-file", l.listening.Keys.Path(broker.SiteToken("NAME")))
	case l.listening.Keys != "":
		return "actor" + word("nats", l.server.URL) + word("token-file", cmp.Or(l.TokenFile, l.listening.Keys.Path(broker.ActorToken)))
	}
	return ""
}

func (l *link) close() {
	if l.conn != nil {
		l.conn.Close()
	}
	if l.server != nil {
		l.server.Close()
	}
}
