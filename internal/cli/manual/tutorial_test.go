package manual

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// A step is a block of commands, and the block of their output that follows it, if one does.
var step = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")

const (
	patience = 10 * time.Minute // for one step
	ownTests = "go test ./..."  // which would run this one again
)

// shown returns a pattern for output as a page shows it: "..." is anything, and lines may break anywhere.
func shown(text string) *regexp.Regexp {
	var pieces []string
	for piece := range strings.SplitSeq(text, "...") {
		words := strings.Fields(regexp.QuoteMeta(piece))
		pieces = append(pieces, strings.Join(words, `\s+`))
	}
	return regexp.MustCompile(strings.Join(pieces, `(?s:.*?)`))
}

func TestShownOutputMustAppearInOrder(t *testing.T) {
	pattern := shown("1.5 pods\n...\nkept (1%)\n")
	for output, want := range map[string]bool{
		"uses 1.5\npods, and\nkept (1%).": true,
		"uses 125 pods, and kept (1%)":    false,
		"kept (1%), on 1.5 pods":          false,
	} {
		if pattern.MatchString(output) != want {
			t.Errorf("%q matches: %v", output, !want)
		}
	}
}

// A terminal is a shell that is typed into, and that ends at the first command that fails.
type terminal struct {
	t      *testing.T
	keys   io.Writer
	screen string // the file that has all that was printed
	ended  chan struct{}
}

func openTerminal(t *testing.T, dir string) *terminal {
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("bash", "-euo", "pipefail")
	shell.Dir = dir
	shell.Stdout = screen
	shell.Stderr = screen
	keys, err := shell.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, keys: keys, screen: screen.Name(), ended: make(chan struct{})}
	go func() {
		_ = shell.Wait() // enter reports an early end
		close(term.ended)
	}()
	t.Cleanup(func() {
		_ = shell.Process.Signal(os.Interrupt)
		_ = keys.Close()
		<-term.ended
		_ = screen.Close()
	})
	term.enter(`trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT`, "")
	return term
}

func (term *terminal) printed() string {
	text, err := os.ReadFile(term.screen)
	if err != nil {
		term.t.Fatal(err)
	}
	return string(text)
}

// enter types some commands, and requires their output. That of a command in the background is waited for.
func (term *terminal) enter(commands, output string) {
	term.t.Helper()
	const prompt = "<ready>"
	before := len(term.printed())
	if _, err := fmt.Fprintf(term.keys, "{\n%s\n} </dev/null\necho '%s'\n", commands, prompt); err != nil {
		term.t.Fatal(err)
	}
	want := shown(output)
	background := strings.HasSuffix(strings.TrimSpace(commands), "&")
	late := time.After(patience)
	for {
		got := term.printed()[before:]
		ready := strings.Contains(got, prompt)
		switch {
		case ready && want.MatchString(got):
			return
		case ready && !background:
			term.t.Fatalf("%s\nprinted:\n%s\nbut the page shows:\n%s", commands, got, output)
		}
		select {
		case <-term.ended:
			term.t.Fatalf("%s\nfailed, after:\n%s", commands, term.printed()[before:])
		case <-late:
			term.t.Fatalf("%s\ndid not finish, after:\n%s", commands, got)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// The commands run as they are written, but for their ports, on what the last commit holds.
func TestTheREADMEAndTheTutorialFromACleanClone(t *testing.T) {
	if !*follow {
		t.Skip("it takes minutes: give -pages")
	}
	commandtest.Need(t, "bash", "git", "go", "curl")
	clone := t.TempDir()
	if out, err := exec.Command("git", "clone", "--quiet", "../../..", clone).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	free := strings.NewReplacer("127.0.0.1:8080", freeAddress(t), "127.0.0.1:4222", freeAddress(t), ownTests, ":")
	for _, page := range []string{"docs/tutorial.md", "README.md"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(clone, page))
			if err != nil {
				t.Fatal(err)
			}
			term := openTerminal(t, clone)
			checked := 0
			for _, s := range step.FindAllStringSubmatch(free.Replace(string(text)), -1) {
				term.enter(s[1], s[2])
				if s[2] != "" {
					checked++
				}
			}
			if checked < 2 {
				t.Errorf("only %d blocks of output were found", checked)
			}
		})
	}
}
