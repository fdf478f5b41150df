package troupe

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Each rule forbids some packages to import others, directly or through any between.
var rules = []struct{ packages, forbidden string }{
	{`^actor`, `^learner|^internal/tasks/task`},
	{`^learner`, `^actor|^internal/tasks/task`},
	{`^protocol`, `^broker|^actor|^learner|nats`},
	{`^envs`, `^broker|^protocol|^internal/(ppo|fedgru|seq2seq|linkfit)|nats`},
	{`^internal/(kernel|nn|ppo|dqn|fedgru|seq2seq|regress|linear|linkfit|schedule)$`, `^broker|^actor|^learner|^internal/tasks/task`},
	{`^internal/(series|suspect|network|topology|paths|input|config)$`, `^broker|^actor|^learner|^envs|^internal/tasks/task`},
	{`^internal/(report|tensorboard|onnx|serve|rival|message)$`, `^broker|^actor|^learner|^envs|^internal/tasks/task`},
	{`^internal/(lockstep|bridge|child)$`, `^broker|^actor|^learner|^internal/(task|ppo)`},
	{`^examples`, `^internal/tasks`}, // and so neither does the library
	{`^internal/cli/command$`, `^internal/tasks`},
	{`^cmd/(learner|actor)`, `^k8s\.io/client-go`},
}

func TestImportRules(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatal(err)
	}
	applied := map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), "github.com/troupe/troupe/", "")) {
		fields := strings.Split(line, "|")
		if !strings.HasPrefix(fields[0], "broker") && strings.Contains(fields[1], "github.com/nats-io/") {
			t.Errorf("%s imports a NATS library", fields[0])
		}
		for _, rule := range rules {
			if !regexp.MustCompile(rule.packages).MatchString(fields[0]) {
				continue
			}
			applied[rule.packages] = true
			forbidden := regexp.MustCompile(rule.forbidden)
			for dependency := range strings.FieldsSeq(fields[2]) {
				if forbidden.MatchString(dependency) {
					t.Errorf("%s depends on %s", fields[0], dependency)
				}
			}
		}
	}
	for _, rule := range rules {
		if !applied[rule.packages] {
			t.Errorf("no package matches %s any more", rule.packages)
		}
	}
}
