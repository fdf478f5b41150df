package broker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func serve(t *testing.T, l Listening) *Server {
	t.Helper()
	l.Address = cmp.Or(l.Address, "127.0.0.1:0")
	s, err := Serve(l)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func listen(t *testing.T, access Access, subject string) (*Conn, *Inbox) {
	t.Helper()
	c, err := Connect(access)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	in := c.NewInbox(1024)
	if _, err := in.Listen(subject); err != nil {
		t.Fatal(err)
	}
	return c, in
}

func TestMessagesOfAnySizeArriveWhole(t *testing.T) {
	c, in := listen(t, serve(t, Listening{}).Learner, "troupe.*")
	const part = 1<<20 - headerRoom
	for _, size := range []int{0, 1, part, part + 1, 2 * part, 50_000_000} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		if err := c.Send("troupe.a", data); err != nil {
			t.Fatal(err)
		}
		if m, err := in.Receive(t.Context(), time.Minute); m == nil || !bytes.Equal(m.Data, data) {
			t.Fatalf("%d bytes did not arrive whole: %v", size, err)
		}
	}
	if err := c.Send("troupe.a", make([]byte, maxMessageBytes+1)); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

func TestAnInboxKnowsThatPartsAreArriving(t *testing.T) {
	c, in := listen(t, serve(t, Listening{}).Learner, "troupe.*")
	send := func(at int) {
		header := nats.Header{partHeader: {fmt.Sprintf(partFormat, "slow", at, 2)}}
		if err := c.nats.PublishMsg(&nats.Msg{Subject: "troupe.a", Header: header, Data: []byte("x")}); err != nil {
			t.Fatal(err)
		}
	}
	send(0)
	for deadline := time.Now().Add(time.Minute); !in.Receiving(); {
		if m, err := in.Receive(t.Context(), time.Millisecond); m != nil || err != nil || time.Now().After(deadline) {
			t.Fatal(m, err)
		}
	}
	send(1)
	if m, err := in.Receive(t.Context(), time.Minute); m == nil || in.Receiving() {
		t.Error(m, err)
	}
}

func TestAMessageThatMissesAPartIsDropped(t *testing.T) {
	c, in := listen(t, serve(t, Listening{}).Learner, "troupe.*")
	for _, p := range []struct {
		id         string
		at, length int
	}{{"gap", 0, 3}, {"gap", 2, 3}, {"cut", 0, 2}, {"late", 1, 2}, {"huge", 0, maxMessageBytes + 1}, {"whole", 0, 2}, {"whole", 1, 2}} {
		header := nats.Header{partHeader: {fmt.Sprintf(partFormat, p.id, p.at, p.length)}}
		if err := c.nats.PublishMsg(&nats.Msg{Subject: "troupe.a", Header: header, Data: []byte(p.id[:1])}); err != nil {
			t.Fatal(err)
		}
	}
	if m, err := in.Receive(t.Context(), time.Minute); m == nil || string(m.Data) != "ww" {
		t.Errorf("got %q, %v", m, err)
	}
}

func TestBadAddressesAreNamed(t *testing.T) {
	taken := strings.TrimPrefix(serve(t, Listening{}).URL, "nats://")
	for address, want := range map[string]string{"4222": "HOST:PORT", "127.0.0.1:99999": "HOST:PORT", taken: "in use", ":0": "at least 12", "0.0.0.0:0": "at least 12"} {
		if err := (Listening{Address: address, Secret: "short"}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestErrorsHidePasswords(t *testing.T) {
	s := serve(t, Listening{})
	s.Close()
	host := strings.TrimPrefix(s.URL, "nats://")
	for _, url := range []string{"nats://me:hunter2@" + host, "hunter2@" + host, "nats://me:hunter2,hunter2@" + host, "nats://me:hunter2@" + host + "x"} {
		if _, err := Connect(Access{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
