package protocol

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

const (
	// Lobby stands for the learner in the subject of an actor that has none.
	Lobby = "lobby"
	// AnyLearner stands for every learner in a subscription.
	AnyLearner = "*"
	// AnyActor stands for every actor in a subscription.
	AnyActor = "*.*"

	noSite = "_"
)

// ActorName is what subjects call an actor: the site whose data it holds, if
// any, and a word that is new with each process. A site's name may be any text.
func ActorName(site, process string) string {
	var token strings.Builder
	for _, b := range []byte(site) {
		if b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return cmp.Or(token.String(), noSite) + "." + process
}

// Site returns the site in an actor's name, or "" if it has none.
func Site(actor string) string {
	token, process, _ := strings.Cut(actor, ".")
	if site, err := url.PathUnescape(token); err == nil && ActorName(site, process) == actor {
		return site
	}
	return ""
}

// ReportSubject carries one actor's reports to one learner.
func ReportSubject(learner, actor string) string { return "troupe." + learner + ".from." + actor }

// OrderSubject carries one learner's orders to one actor.
func OrderSubject(learner, actor string) string { return "troupe." + learner + ".to." + actor }

// BroadcastSubject carries one learner's orders to all its actors.
func BroadcastSubject(learner string) string { return "troupe." + learner + ".all" }

// Parties returns the learner and the actor that a subject names.
func Parties(subject string) (learner, actor string) {
	learner, rest, _ := strings.Cut(strings.TrimPrefix(subject, "troupe."), ".")
	_, actor, _ = strings.Cut(rest, ".")
	return learner, actor
}

// ValidActor reports whether a name is one of ActorName's, and so holds no wildcard.
func ValidActor(actor string) bool {
	_, process, _ := strings.Cut(actor, ".")
	return actor == ActorName(Site(actor), process) && ActorName(process, "") == process+"."
}

// Rights are the subjects that a server should let a client use.
type Rights struct{ Publish, Subscribe []string }

// LearnerRights include those of the learner's local actors, which share its credential.
func LearnerRights() Rights {
	return Rights{Publish: []string{"troupe.>"}, Subscribe: []string{"troupe.>"}}
}

// ActorRights let an actor report as itself, and hear what is said to it or to
// all. The process in its name may be "*".
func ActorRights(actor string) Rights {
	return Rights{Publish: []string{ReportSubject(AnyLearner, actor)}, Subscribe: []string{OrderSubject(AnyLearner, actor), BroadcastSubject(AnyLearner)}}
}
