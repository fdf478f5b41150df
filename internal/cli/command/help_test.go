package command_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestEachProgramGivesItsVersion(t *testing.T) {
	sh := commandtest.New(t)
	for _, line := range []string{"learner", "actor", "policy", "learner cartpole", "learner sweep", "policy export"} {
		want := regexp.MustCompile(`^` + strings.Fields(line)[0] + ` \(Troupe\) \S+ go1\S+ \w+/\w+\n$`)
		if got := sh.Start(line + " --version").Output(); !want.MatchString(got) {
			t.Errorf("%s --version printed %q", line, got)
		}
	}
	sh.Write("run.yaml", "version: true")
	sh.Refuses("learner cartpole --config run.yaml", `unknown key "version"`)
	sh.Refuses("actor --completion csh", `--completion must be bash, zsh or fish, not "csh"`)
}

func TestEachCommandHasExamplesOfItsOwnFlags(t *testing.T) {
	sh := commandtest.New(t)
	commands := []string{"actor"}
	for _, program := range []string{"learner", "policy"} {
		_, list, _ := strings.Cut(sh.Start(program+" --help").Output(), "\nCommands:\n")
		for _, name := range regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(list, -1) {
			commands = append(commands, program+" "+name[1])
		}
	}
	if len(commands) < 15 {
		t.Fatalf("the help lists only %q", commands)
	}
	for _, command := range commands {
		help := sh.Start(command + " --help").Output()
		examples := regexp.MustCompile(`(?m)^    (?:.* \| )?`+command+`( .*)?$`).FindAllString(help, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no examples: give its Trainer or Action a method Help", command)
		}
		if command == "policy eval" { // whose flags are those of a run
			help += sh.Start("learner --help").Output()
		}
		if command == "policy simulate" { // whose flags are those of a task
			help += sh.Start("policy simulate upf --help").Output()
		}
		for _, flag := range regexp.MustCompile(` --[a-z-]+`).FindAllString(strings.Join(examples, ""), -1) {
			if !regexp.MustCompile(`(?m)^ +--(\[no-\])?` + strings.TrimPrefix(flag[3:], "no-") + `[= ]|^ +` + flag + ` `).MatchString(help) {
				t.Errorf("an example of %s has%s, which its help does not list", command, flag)
			}
		}
	}
}
