package command_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// completions are what a tab makes of each line's last word.
var completions = map[string]string{
	"learner cartp":                           "cartpole",
	"learner --workers 2 res":                 "resume",
	"learner --max-bl":                        "--max-blocking",
	"learner cartpole --no-ann":               "--no-anneal",
	"learner upf --preset d":                  "", // default and dqn
	"learner upf --preset pa":                 "paper",
	"learner upf --preset=pa":                 "--preset=paper",
	"learner --config forecast.yaml --fram":   "--framing",
	"learner sweep migr":                      "migration",
	"learner sweep cartpole --var":            "--vary",
	"learner upf --trace requ":                "requests.csv",
	"learner upf --trace=requ":                "--trace=requests.csv",
	"learner enrol new-run north --rev":       "--revoke",
	"actor --nats nats://127.0.0.1:1 --token": "--token-file",
	"policy serve stored/dqn --max-po":        "--max-pools",
	"policy expo":                             "export",
	"policy inspect requ":                     "requests.csv",
	"policy export --json-is-no-flag --forec": "--forecaster",
	"policy eval stored/dqn --max-bl":         "--max-blocking",
	`policy eval my\ run/dqn --max-bl`:        "--max-blocking",
}

func TestShellsComplete(t *testing.T) {
	commandtest.Need(t, "zsh", "bash", "fish")
	sh := commandtest.New(t).Copy("stored", "testdata/format1")
	bin := t.TempDir()
	sh.Write("requests.csv", "")
	sh.Write("forecast.yaml", "task: forecast")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		os.Symlink("stored", sh.Path("my run")),
		os.Symlink(self, bin+"/learner"), os.Symlink(self, bin+"/actor"), os.Symlink(self, bin+"/policy"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	driver, err := os.ReadFile("testdata/press-tab.zsh")
	if err != nil {
		t.Fatal(err)
	}
	const setup = `for p in learner actor policy; do eval "$($p --completion %s)"; done`
	lines := slices.Sorted(maps.Keys(completions))
	for shell, args := range map[string][]string{
		"bash": {"zsh", "-fc", string(driver), "driver", "bash --norc", fmt.Sprintf(setup, "bash")},
		"zsh":  {"zsh", "-fc", string(driver), "driver", "zsh -f", "bindkey -e; autoload compinit; compinit -uD; " + fmt.Sprintf(setup, "zsh")},
		"fish": {"fish", "--no-config", "-c", `for p in learner actor policy; $p --completion fish | source; end
			for line in $argv; set found (complete -C $line | cut -f 1); test (count $found) = 1 && echo $found || echo $line; end`},
	} {
		cmd := exec.CommandContext(t.Context(), args[0], slices.Concat(args[1:], lines)...)
		cmd.Dir = sh.Dir
		cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TERM=dumb", commandtest.Program + "=" + commandtest.ByName}
		out, err := cmd.CombinedOutput()
		became := strings.Split(strings.TrimSpace(string(out)), "\n")
		if err != nil || len(became) != len(lines) {
			t.Fatalf("%s: %v\n%s", shell, err, out)
		}
		for i, line := range lines {
			want := completions[line]
			if want == "" {
				want = line
			}
			if !strings.HasSuffix(" "+became[i], " "+want) {
				t.Errorf("%s made %q of %q, want %q", shell, became[i], line, want)
			}
		}
	}
	if left, _ := os.ReadDir(sh.Dir); len(left) != 4 {
		t.Errorf("completing a command ran it, and left %v", left)
	}
}
