// Package commandtest runs the three programs, and nats-server, as real processes, for tests. The
// test binary plays each of them, so nothing has to be built.
package commandtest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/broker/brokertest"
	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Program is the environment variable that makes a test binary play a program.
const Program = "TROUPE_TEST_PROGRAM"

// ByName is the value of Program for playing the one that a link to the binary is named after.
const ByName = "by name"

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M, tasks ...task.Task) {
	programs := map[string]func([]task.Task, []string) error{"learner": command.Learner, "actor": command.Actor, "policy": command.Policy}
	programs["nats-server"] = func(_ []task.Task, args []string) error { return brokertest.Main(args) }
	if name := os.Getenv(Program); name != "" {
		if name == ByName {
			name = filepath.Base(os.Args[0])
		}
		command.Exit(name, programs[name](tasks, os.Args[1:]))
	}
	os.Exit(m.Run())
}

// T is a test or a benchmark.
type T = testing.TB

// Need skips a test unless some programs are on PATH.
func Need(t T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on PATH; the scripts in .ci install what the tests need", program)
		}
	}
}

// A Shell runs command lines in a folder of its own.
type Shell struct {
	T
	Dir   string
	Env   []string
	Stdin string
	Under []string // a command that runs each program, such as "ip netns exec NAME"
}

// New returns a shell in an empty folder.
func New(t T) *Shell { return &Shell{T: t, Dir: t.TempDir()} }

// Path returns the path of a file in the folder.
func (s *Shell) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write makes a file in the folder.
func (s *Shell) Write(name, text string) {
	s.Helper()
	if err := os.MkdirAll(filepath.Dir(s.Path(name)), 0o777); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(s.Path(name), []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

// Script makes a program of some lines of sh in the folder, and returns its path.
func (s *Shell) Script(name, lines string) string {
	s.Helper()
	if runtime.GOOS == "windows" {
		s.Skip("this needs a script for sh")
	}
	s.Write(name, "#!/bin/sh\n"+lines+"\n")
	if err := os.Chmod(s.Path(name), 0o777); err != nil {
		s.Fatal(err)
	}
	return s.Path(name)
}

// Copy puts a copy of a folder, such as a stored run, in the shell's own under a name.
func (s *Shell) Copy(name, from string) *Shell {
	s.Helper()
	if err := os.CopyFS(s.Path(name), os.DirFS(from)); err != nil {
		s.Fatal(err)
	}
	return s
}

// Read returns a file's text, which is empty if there is no such file.
func (s *Shell) Read(name string) string {
	text, _ := os.ReadFile(s.Path(name))
	return string(text)
}

// A Process is a started command line. It is killed when the test ends.
type Process struct {
	*exec.Cmd
	shell  *Shell
	stdout bytes.Buffer
	log    string
}

// Start starts a command line, whose words have spaces between them.
func (s *Shell) Start(line string) *Process {
	s.Helper()
	self, err := os.Executable()
	if err != nil {
		s.Fatal(err)
	}
	log, err := os.Create(filepath.Join(s.TempDir(), "stderr"))
	if err != nil {
		s.Fatal(err)
	}
	defer log.Close()
	words := strings.Fields(line)
	args := slices.Concat(s.Under, []string{self}, words[1:])
	p := &Process{Cmd: exec.CommandContext(s.Context(), args[0], args[1:]...), shell: s, log: log.Name()}
	p.Dir = s.Dir
	p.Env = append(append(os.Environ(), Program+"="+words[0]), s.Env...)
	p.Stdin = strings.NewReader(s.Stdin)
	p.Stdout = &p.stdout
	p.Stderr = log
	if err := p.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = p.Wait() })
	return p
}

// Log returns what the process has written to standard error so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Kill ends the process as a crash would, and waits until it has gone.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// lastLine is how command.Exit gives an error.
var lastLine = regexp.MustCompile(`(?m)^[a-z-]+: .*\n`)

// Says waits for the process to log what a pattern matches, and returns the last group of that.
func (p *Process) Says(pattern string) string {
	p.shell.Helper()
	var match []string
	wanted := regexp.MustCompile(pattern)
	p.shell.Await(pattern, func() bool {
		log := p.Log()
		match = wanted.FindStringSubmatch(log)
		if match == nil && lastLine.MatchString(log) {
			p.shell.Fatalf("%v never said %q:\n%s", p.Args[1:], pattern, log)
		}
		return match != nil
	})
	return match[len(match)-1]
}

// Server starts an outside NATS server on loopback, and returns its port too.
func (s *Shell) Server(flags string) (p *Process, port string) {
	s.Helper()
	p = s.Start("nats-server --addr 127.0.0.1 --port -1 " + flags)
	return p, p.Says(`client connections on 127.0.0.1:(\d+)\n`)
}

// Output waits for the process to succeed, and returns its standard output.
func (p *Process) Output() string {
	p.shell.Helper()
	if err := p.Wait(); err != nil {
		p.shell.Fatalf("%v: %v\n%s", p.Args[1:], err, p.Log())
	}
	return p.stdout.String()
}

// Results is what --json prints.
type Results struct {
	Task     string
	Steps    int
	Seconds  float64
	Weights  string `json:"weights_sha256"`
	Deployed string
	Results  []Row
}

// A Row is one method's results.
type Row map[string]json.RawMessage

// Figure returns one metric of the first row with a method, or fails the test.
func (r Results) Figure(t *testing.T, method, key string) (figure float64) {
	t.Helper()
	for _, row := range r.Results {
		if string(row["method"]) == `"`+method+`"` && json.Unmarshal(row[key], &figure) == nil {
			return figure
		}
	}
	t.Fatalf("the results have no %s of %s", key, method)
	return 0
}

// Results is Output for a command line with --json.
func (p *Process) Results() (r Results) {
	p.shell.Helper()
	if text := p.Output(); json.Unmarshal([]byte(text), &r) != nil || r.Weights == "" {
		p.shell.Fatalf("%v printed %q", p.Args[1:], text)
	}
	return r
}

// Refuses requires that a command line fails with one line, which has the wanted text.
func (s *Shell) Refuses(line, want string) {
	s.Helper()
	p := s.Start(line)
	if err := p.Wait(); err == nil || strings.Count(p.Log(), "\n") != 1 || !strings.Contains(p.Log(), want) {
		s.Errorf("%s: ended with %v and said %q, want one line with %q", line, err, p.Log(), want)
	}
}

// Await returns once a condition holds, and fails the test if it never does.
func (s *Shell) Await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitEnd returns once the process with an ID has ended, whoever started it. It needs Linux's /proc.
func (s *Shell) AwaitEnd(id string) {
	s.Helper()
	s.Await("process "+id+" to end", func() bool {
		stat, err := os.ReadFile("/proc/" + id + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

// Rounds returns how many rounds a run has learnt from.
func (s *Shell) Rounds(run string) int { return strings.Count(s.Read(run+"/metrics.jsonl"), "\n") }

// AwaitRounds returns once a run has learnt from so many rounds.
func (s *Shell) AwaitRounds(run string, rounds int) {
	s.Helper()
	s.Await("rounds of "+run, func() bool { return s.Rounds(run) >= rounds })
}

// Prose is Output on one line, so that a phrase can be found wherever the text was wrapped.
func (p *Process) Prose() string { return strings.Join(strings.Fields(p.Output()), " ") }
