package protocol

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/codec/codectest"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func roundTrip[M Report | Order](t *rapid.T) {
	want := rapid.Make[M]().Draw(t, "message")
	got, err := Decode[M](encoded(&want))
	if diff := cmp.Diff(&want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Ticket{}, "InputData")); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestMessagesRoundTrip(t *testing.T) {
	randomtest.Check(t, roundTrip[Report])
	randomtest.Check(t, roundTrip[Order])
}

func TestAnotherVersionIsNamed(t *testing.T) {
	_, err := Decode[Order](codec.Marshal(Version+1, "anything at all"))
	if !errors.Is(err, VersionError(Version+1)) {
		t.Error(err)
	}
}

func TestSubjectsNameTheirParties(t *testing.T) {
	for subject, want := range map[string][2]string{
		ReportSubject("l", "a"): {"l", "a"},
		OrderSubject("l", "a"):  {"l", "a"},
		BroadcastSubject("l"):   {"l", ""},
	} {
		if learner, actor := Parties(subject); [2]string{learner, actor} != want {
			t.Errorf("%s names %q and %q", subject, learner, actor)
		}
	}
}

func TestASitesNameStaysText(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		site := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "_", "*", ">", "a.b", "a b\r\n", "%41"})).Draw(t, "site")
		subject := ReportSubject("l", ActorName(site, "p"))
		if _, actor := Parties(subject); Site(actor) != site || strings.Count(subject, ".") != 4 || strings.ContainsAny(subject, "*> \t\r\n") {
			t.Fatalf("%q became %q", site, subject)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(&Report{Job: "j", Serial: 3, Answers: []Answer{{Serial: 3, Result: &Result{Data: []byte("data")}}}}))
	f.Add(encoded(&Order{Job: &Job{ID: "j"}, Params: &Params{Data: []byte("data")}, Tickets: []Ticket{{Round: 1}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		defer codectest.Bounded(t, data)()
		_, _ = Decode[Report](data)
		if order, err := Decode[Order](data); err == nil {
			if _, err := Decode[Order](encoded(order)); err != nil {
				t.Errorf("an order that decoded does not survive encoding: %v", err)
			}
		}
	})
}

func encoded[M Report | Order](message *M) (data []byte) {
	_ = Encode(message, func(lent []byte) error {
		data = append(data, lent...)
		return nil
	})
	return data
}
