package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// stored holds what the first release wrote and answered: see its README.md.
const stored = "testdata/stored"

func withStored(t *testing.T) *commandtest.Shell { return commandtest.New(t).Copy(".", stored) }

// names lists a folder of the stored files.
func names(t *testing.T, folder string) (found []string) {
	entries, err := os.ReadDir(filepath.Join(stored, folder))
	if err != nil || len(entries) == 0 {
		t.Fatalf("%s is empty: %v", folder, err)
	}
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

// simulatorOf returns the flag that a stored run needs if its simulator is a program.
func simulatorOf(sh *commandtest.Shell, run string) string {
	kind, outside := strings.CutPrefix(run, "outside-")
	if !outside {
		return ""
	}
	commandtest.Need(sh, "python3")
	sh.Script(kind, "exec python3 inputs/simulator.py "+kind)
	return " --simulator ./" + kind
}

// replay runs one command of a transcript, and returns what would follow it there.
func replay(sh *commandtest.Shell, command, recorded string) string {
	args, serves := strings.CutPrefix(command, "policy serve ")
	if !serves {
		line, stdin, redirected := strings.Cut(command, " < ")
		if redirected {
			sh.Stdin = sh.Read(stdin)
		}
		return sh.Start(line).Output()
	}
	client, _ := servetest.Start(sh, args)
	var transcript strings.Builder
	for line := range strings.Lines(recorded) {
		if request, found := strings.CutPrefix(line, "POST "); found {
			path, body, _ := strings.Cut(request, " ")
			transcript.WriteString(line + client.Post(path, body))
		}
	}
	return transcript.String()
}

func requireSameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines := strings.Split(got, "\n")
	wantLines := strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%s\nand the release answered\n%s", i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("there are %d lines, and the release answered with %d", len(gotLines), len(wantLines))
	}
}

func TestStoredPoliciesAnswerAsTheyDid(t *testing.T) {
	top := withStored(t)
	for _, name := range names(t, "answers") {
		for _, exchange := range strings.Split(top.Read("answers/"+name), "$ ")[1:] {
			command, want, _ := strings.Cut(exchange, "\n")
			t.Run(command, func(t *testing.T) {
				sh := &commandtest.Shell{T: t, Dir: top.Dir}
				requireSameLines(t, replay(sh, command, want), want)
			})
		}
	}
}

func TestStoredFinishedRunsOpenAndResume(t *testing.T) {
	top := withStored(t)
	for _, name := range names(t, "finished") {
		t.Run(name, func(t *testing.T) {
			sh := &commandtest.Shell{T: t, Dir: top.Dir}
			run := "finished/" + name
			policy, err := runfolder.ReadPolicy(sh.Path(run))
			if err != nil {
				t.Fatal(err)
			}
			sh.Start("policy report " + run + " --out -").Output()
			var commands []string
			if name != "federation" { // whose rows are at its sites
				commands = append(commands, "policy eval --json ")
			}
			if name != "upf-distilled" { // which was never trained
				commands = append(commands, "learner resume --json --workers 1 ")
			}
			for _, command := range commands {
				if sh.Start(command+run+simulatorOf(sh, name)).Results().Weights != policy.WeightsSHA256() {
					t.Errorf("%s gave other weights", command)
				}
			}
			if sh.Read(run+"/"+runfolder.Policy) != (&commandtest.Shell{Dir: stored}).Read(run+"/"+runfolder.Policy) {
				t.Error("the policy file has changed")
			}
		})
	}
}

func TestStoredInterruptedRunsResume(t *testing.T) {
	top := withStored(t)
	for _, name := range names(t, "interrupted") {
		t.Run(name, func(t *testing.T) {
			sh := &commandtest.Shell{T: t, Dir: top.Dir}
			run := "interrupted/" + name
			stages := []string{"", "/forecaster", "/no-forecast", "/links"}
			before := map[string]string{}
			for _, stage := range stages {
				before[stage] = sh.Read(run + stage + "/metrics.jsonl")
			}
			sh.Start("learner resume --json --workers 1 " + run + simulatorOf(sh, name)).Results()
			for _, stage := range stages {
				// A line has its round's time, so one that was written again would differ.
				if !strings.HasPrefix(sh.Read(run+stage+"/metrics.jsonl"), before[stage]) {
					t.Errorf("%s began again", run+stage)
				}
				if got, want := sh.Rounds(run+stage), sh.Rounds("finished/"+name+stage); got != want {
					t.Errorf("%s has %d rounds, and the unbroken run %d", run+stage, got, want)
				}
			}
		})
	}
}
