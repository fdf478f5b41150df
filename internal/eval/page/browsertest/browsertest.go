// Package browsertest drives headless Chromium for tests, through its DevTools protocol on a pair of pipes.
package browsertest

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

// patience is how long a test waits for the browser.
const patience = 2 * time.Minute

// A Browser belongs to one test, and ends with it.
type Browser struct {
	t        *testing.T
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	sent     int
}

// Start starts a browser that can reach nothing but loopback, or skips the test if there is none.
func Start(t *testing.T) *Browser {
	t.Helper()
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars",
		"--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 { // as which it does not start otherwise
		flags = append(flags, "--no-sandbox")
	}
	process := exec.Command(program(t), flags...)
	theirCommands, commands, first := os.Pipe()
	replies, theirReplies, second := os.Pipe()
	process.ExtraFiles = []*os.File{theirCommands, theirReplies}
	if err := errors.Join(first, second); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(process.Start(), theirCommands.Close(), theirReplies.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = commands.WriteString(`{"id":0,"method":"Browser.close"}` + "\x00")
		stuck := time.AfterFunc(patience, func() { _ = process.Process.Kill() })
		_ = process.Wait()
		stuck.Stop()
		commands.Close()
		replies.Close()
	})
	return &Browser{t: t, commands: commands, replies: replies, reader: bufio.NewReader(replies)}
}

func program(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err == nil && runtime.GOOS != "windows" { // where a child inherits no pipes
			return path
		}
	}
	t.Skip("no chromium on PATH")
	return ""
}

// params are those of one of the protocol's methods.
type params map[string]any

// call sends a command, and decodes its result unless that is nil. Events are passed over.
func (b *Browser) call(session, method string, arguments params, result any) error {
	b.sent++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{ID: b.sent, Session: session, Method: method, Params: arguments})
	if err != nil {
		return err
	}
	_, err = b.commands.Write(append(command, 0))
	if err := errors.Join(err, b.replies.SetReadDeadline(time.Now().Add(patience))); err != nil {
		return err
	}
	for {
		message, err := b.reader.ReadBytes(0)
		if err != nil {
			return err
		}
		var reply struct {
			ID     int
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		err = json.Unmarshal(message[:len(message)-1], &reply)
		switch {
		case err != nil:
			return err
		case reply.ID != b.sent:
			continue
		case reply.Error != nil:
			return errors.New(reply.Error.Message)
		case result == nil:
			return nil
		}
		return json.Unmarshal(reply.Result, result)
	}
}
