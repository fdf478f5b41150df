// Package usermethodtest runs "policy eval" with a user's own method, for tests.
package usermethodtest

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/report"
)

// Script returns a command of one word that runs some lines of sh.
func Script(sh *commandtest.Shell, lines string) string {
	sh.Helper()
	return commandtest.New(sh.T).Script("controller", lines)
}

// Python returns a command of one word that runs a program, with the standard
// library alone. It skips the test if there is no Python.
func Python(sh *commandtest.Shell, program string) string {
	sh.Helper()
	commandtest.Need(sh, "python3")
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output() // past any launcher, which is slow
	if err != nil {
		sh.Fatal(err)
	}
	program, _ = filepath.Abs(program)
	return Script(sh, fmt.Sprintf("exec '%s' -I -S '%s'", python, program))
}

// A Judgement is what "policy eval --json" prints.
type Judgement struct {
	commandtest.Results
	Details []commandtest.Row
	Notes   []string // the title, and then the verdict
}

// Judge runs a command line of "policy eval".
func Judge(sh *commandtest.Shell, line string) (j Judgement) {
	sh.Helper()
	if text := sh.Start(line + " --json").Output(); json.Unmarshal([]byte(text), &j) != nil || len(j.Notes) < 2 {
		sh.Fatalf("%s printed %q", line, text)
	}
	return j
}

// Same requires that the user's row has another's figures under some keys.
func (j Judgement) Same(t *testing.T, method string, keys ...string) {
	t.Helper()
	for _, key := range keys {
		got := j.Figure(t, report.Own, key)
		want := j.Figure(t, method, key)
		if got != want {
			t.Errorf("%s is %v, and that of %s is %v", key, got, method, want)
		}
	}
}

// Says requires some text in the verdict.
func (j Judgement) Says(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(j.Notes[1], want) {
		t.Errorf("the verdict is %q, want %q in it", j.Notes[1], want)
	}
}

// Fails requires that a command line fails, and that the last line of its log has the wanted text.
func Fails(sh *commandtest.Shell, line, want string) {
	sh.Helper()
	p := sh.Start(line)
	err := p.Wait()
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	if err == nil || !strings.Contains(lines[len(lines)-1], want) {
		sh.Errorf("%s: ended with %v and said %q, want %q at the end", line, err, p.Log(), want)
	}
}
