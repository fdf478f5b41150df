// Package broker is Troupe's use of NATS: an embedded server, connections,
// credentials, and messages of any size. It moves bytes at most once, and knows
// who may use a subject but nothing of what is said there. No other package
// imports a NATS library.
package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"
)

// ErrUnreachable is the error of Connect that may pass, since no server answered.
var ErrUnreachable = errors.New("no NATS server answers")

var errNoTLS = errors.New("offers no TLS, so no credential was sent: turn TLS on there, or add --plaintext if you trust the network")

// A Conn is a connection that reconnects for as long as it is open.
type Conn struct {
	nats  *nats.Conn
	id    string          // tells this sender's large messages from others'
	large atomic.Uint64   // how many it has sent
	open  context.Context // ends with what trying again cannot mend
}

// Connect opens a connection.
func Connect(access Access) (*Conn, error) {
	if err := access.Check(); err != nil {
		return nil, err
	}
	trust, err := access.trust()
	if err != nil {
		return nil, err
	}
	c, err := connect(access, nats.Secure(trust))
	if errors.Is(err, errNoTLS) && !access.needsTLS() {
		return connect(access)
	}
	return c, err
}

func connect(access Access, options ...nats.Option) (*Conn, error) {
	login, err := access.login()
	if err != nil {
		return nil, err
	}
	open, end := context.WithCancelCause(context.Background())
	judge := func(_ *nats.Conn, err error) {
		// Senders repeat what any other fault has lost. A refused credential gets a second try.
		if refusal := access.refusal(err); refusal != nil && !errors.Is(err, nats.ErrAuthorization) {
			end(refusal)
		}
	}
	c := &Conn{id: nuid.Next(), open: open}
	c.nats, err = nats.Connect(access.URL, append(options, login,
		nats.Name(cmp.Or(access.Actor, "troupe")),
		nats.Timeout(handshakeSeconds*time.Second/2),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.ReconnectBufSize(-1), // what could not be sent is stale by the time it can
		nats.PingInterval(5*time.Second),
		nats.FlusherTimeout(15*time.Second),
		nats.ReconnectErrHandler(judge),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { judge(conn, err) }),
		nats.ClosedHandler(func(conn *nats.Conn) {
			end(cmp.Or(access.refusal(conn.LastError()), errors.Join(errors.New("the NATS server ended the connection"), conn.LastError())))
		}),
	)...)
	switch {
	case err == nil:
		return c, nil
	case errors.As(err, new(*url.Error)):
		return nil, fmt.Errorf("%q is not a NATS URL, such as nats://host:4222", access)
	case access.refusal(err) != nil:
		return nil, access.refusal(err)
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("%w at %s", ErrUnreachable, access)
	}
	return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, access, err)
}

// refusal explains an error by which one side will have nothing to do with the
// other. For any other it returns nil.
func (a Access) refusal(err error) error {
	var why string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked), errors.Is(err, nats.ErrNkeysNotSupported):
		why = "refused the credential: it is missing, wrong or revoked, or a site needs its own from \"learner enrol\""
	case errors.Is(err, nats.ErrPermissionViolation):
		why = "does not allow this with the credential: " + strings.TrimPrefix(err.Error(), nats.ErrPermissionViolation.Error()+": ")
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the NATS server at %s %w", a, errNoTLS)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		why = "has turned TLS on since the connection was made: start again"
	case errors.Is(err, errStranger):
		why = "may not be the one that you mean: " + strings.TrimPrefix(err.Error(), nats.ErrTLS.Error()+": ")
	case strings.Contains(err.Error(), "remote error: tls:"): // the standard library gives an alert no type
		why = "refused the handshake, and may want --tls-cert: " + err.Error()
	default:
		return nil
	}
	return fmt.Errorf("the NATS server at %s %s", a, why)
}

// Connected reports whether the server is within reach just now.
func (c *Conn) Connected() bool { return c.nats.IsConnected() }

// Context ends when the connection has, for good.
func (c *Conn) Context() context.Context { return c.open }

// Close sends what is waiting, if it can, and ends the connection.
func (c *Conn) Close() {
	if c.Connected() {
		_ = c.nats.FlushTimeout(time.Second)
	}
	c.nats.Close()
}
