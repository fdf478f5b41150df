package broker

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"

	"github.com/troupe/troupe/internal/base/atomicfile"
	"github.com/troupe/troupe/internal/base/disk"
	"github.com/troupe/troupe/protocol"
)

// Keys is a folder that says who may use a server, and holds the server's own
// key. The embedded server reads it, and an outside one reads its ServerConfig.
type Keys string

// Files of Keys. A server needs none of the token files, so they may be moved away.
const (
	LearnerToken = "learner.token"
	ActorToken   = "actor.token"
	ServerConfig = "nats.conf"
	serverFile   = "server.pem"
	membersFile  = "members.json"
	portFile     = "port"
)

// members has the public halves of the credentials.
type members struct {
	Learner string            `json:"learner"`
	Actor   string            `json:"actor"`
	Sites   map[string]string `json:"sites"` // empty once revoked
}

// Path returns that of one of the files.
func (k Keys) Path(name string) string { return filepath.Join(string(k), name) }

func (k Keys) write(name string, data []byte) error {
	return atomicfile.Write(k.Path(name), data, 0o600)
}

func (k Keys) members() (m members, err error) {
	text, err := os.ReadFile(k.Path(membersFile))
	if err == nil && (json.Unmarshal(text, &m) != nil || m.Sites == nil) {
		err = fmt.Errorf("%s is damaged", k.Path(membersFile))
	}
	return m, err
}

// HasSites reports whether any site has been enrolled, after which no other may join as one.
func (k Keys) HasSites() bool {
	m, err := k.members()
	return err == nil && len(m.Sites) > 0
}

// server returns the server's key, and its pin.
func (k Keys) server() (ed25519.PrivateKey, string, error) {
	pair, err := tls.LoadX509KeyPair(k.Path(serverFile), k.Path(serverFile))
	key, ok := pair.PrivateKey.(ed25519.PrivateKey)
	if err != nil || !ok {
		return nil, "", fmt.Errorf("%s is missing or damaged", k.Path(serverFile))
	}
	return key, pin(pair.Leaf.RawSubjectPublicKeyInfo), nil
}

// create makes the folder, with credentials for a learner and its actors, unless it is there.
func (k Keys) create() error { return k.change(func(*members) error { return nil }) }

var siteName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)

// CheckSite returns an error unless a name suits a file and the key of a Kubernetes Secret.
func CheckSite(site string) error {
	if !siteName.MatchString(site) {
		return fmt.Errorf("%q cannot name a site: use up to 63 ASCII letters, digits, dots, dashes and underscores", site)
	}
	return nil
}

// SiteToken is the file that Enrol writes for a site.
func SiteToken(site string) string { return "site-" + site + ".token" }

// Enrol issues a credential to each site, or to none.
func (k Keys) Enrol(sites ...string) error {
	return k.change(func(m *members) (err error) {
		for _, site := range sites {
			if err := CheckSite(site); err != nil {
				return err
			} else if m.Sites[site] != "" {
				return fmt.Errorf("site %q is already enrolled: to replace its credential, first use --revoke", site)
			}
		}
		for _, site := range sites {
			if m.Sites[site], err = k.issue(SiteToken(site), site); err != nil {
				return err
			}
		}
		return nil
	})
}

// Revoke withdraws the credential of each site, or of none.
func (k Keys) Revoke(sites ...string) error {
	return k.change(func(m *members) error {
		for _, site := range sites {
			if _, known := m.Sites[site]; !known {
				return fmt.Errorf("no site %q is enrolled: there are %q", site, slices.Sorted(maps.Keys(m.Sites)))
			}
		}
		for _, site := range sites {
			m.Sites[site] = ""
			_ = os.Remove(k.Path(SiteToken(site)))
		}
		return nil
	})
}

func (k Keys) change(edit func(*members) error) error {
	if err := os.MkdirAll(string(k), 0o700); err != nil {
		return err
	}
	lock := flock.New(k.Path(".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := disk.Restrict(string(k)); err != nil {
		return fmt.Errorf("cannot keep %s from other users: %w", string(k), err)
	}
	m, err := k.members()
	if errors.Is(err, fs.ErrNotExist) {
		m, err = k.found()
	}
	if err == nil {
		err = edit(&m)
	}
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err == nil {
		err = k.write(membersFile, text)
	}
	if err == nil {
		err = k.write(ServerConfig, m.config())
	}
	return err
}

// found makes the server's key and the first two members.
func (k Keys) found() (m members, err error) {
	_, key, _ := ed25519.GenerateKey(nil)
	certificate, err := certify(key, "")
	if err != nil {
		return m, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return m, err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	if err := k.write(serverFile, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)); err != nil {
		return m, err
	}
	if m.Learner, err = k.issue(LearnerToken, ""); err == nil {
		m.Actor, err = k.issue(ActorToken, "")
	}
	m.Sites = map[string]string{}
	return m, err
}

// issue writes a new credential, and returns its public key.
func (k Keys) issue(file, site string) (public string, err error) {
	_, pinned, err := k.server()
	if err != nil {
		return "", err
	}
	pair, err := nkeys.CreateUser()
	if err != nil {
		return "", err
	}
	seed, _ := pair.Seed() // a pair that was just made has both halves
	public, _ = pair.PublicKey()
	return public, k.write(file, Credential{Seed: string(seed), Pin: pinned, Site: site}.encode())
}

// config gives an outside server the embedded one's key, members and permissions.
func (m members) config() []byte {
	text := fmt.Appendf(nil, `# Written by "learner enrol". In this folder, run: nats-server --config %s
max_pending: %d
tls { cert_file: %[3]q, key_file: %[3]q, timeout: %d }
authorization {
  timeout: %[4]d
  users: [
`, ServerConfig, maxPending, serverFile, handshakeSeconds)
	user := func(key string, r protocol.Rights) {
		text = fmt.Appendf(text, `    { nkey: %s, permissions: { publish: ["%s"], subscribe: ["%s"] } }`+"\n",
			key, strings.Join(r.Publish, `", "`), strings.Join(r.Subscribe, `", "`))
	}
	user(m.Learner, protocol.LearnerRights())
	user(m.Actor, protocol.ActorRights(protocol.ActorName("", "*")))
	for _, site := range slices.Sorted(maps.Keys(m.Sites)) {
		if m.Sites[site] != "" {
			user(m.Sites[site], protocol.ActorRights(protocol.ActorName(site, "*")))
		}
	}
	return append(text, "  ]\n}\n"...)
}
