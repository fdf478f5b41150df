package command

import (
	"time"
)

// word returns a flag with its value, after a space, or nothing if there is no value.
func word(flag, value string) string {
	if value == "" {
		return ""
	}
	return " --" + flag + " " + shellQuote(value)
}

// outsideWords returns the flags that say how to reach an outside server, for a command to paste.
func (c *connectionFlags) outsideWords() string {
	o := c.Outside
	text := word("creds", o.Creds) + word("nats-user", o.User) + word("tls-ca", o.CA) + word("tls-cert", o.Cert) + word("tls-key", o.Key)
	if o.Plaintext {
		text += " --plaintext"
	}
	return text
}

// actorWords returns the flags with which a resumed run finds the same actors.
func (m *machineFlags) actorWords() string {
	text := word("listen", m.Listen) + word("nats", m.NATS) + word("token-file", m.TokenFile) + m.outsideWords()
	if m.Workers == 0 {
		text += " --workers 0"
	}
	return text
}

// programWords returns the flags that name the simulator's program, which no run folder keeps.
func (r *request) programWords() string {
	p := r.program()
	if !p.Named() {
		return ""
	}
	text := word("simulator", p.Simulator) + word("gymnasium", p.Gymnasium)
	if p.Gymnasium != "" {
		text += word("python", p.Python)
	}
	if p.Timeout != time.Minute {
		text += word("simulator-timeout", p.Timeout.String())
	}
	return text
}
