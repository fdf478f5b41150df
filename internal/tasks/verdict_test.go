//go:build unix

package tasks_test

import (
	"html"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks"
)

const (
	shortUPF       = " --slots 2000 --session 60s --decide-every 5m --boot 5m"
	shortPlacement = " --nodes 6 --rounds 1 --models 2 --shards 1 --batch 2 --hidden 4 --tests 6 --loads 2 --samples 3"
)

// wholeRuns has the shortest run that gives each set of methods and columns.
var wholeRuns = []string{
	"upf --agent correction --correction-rounds 1" + shortUPF,
	"upf --preset dqn --steps 256 --no-baselines" + shortUPF + briefPPO,
	"cartpole --steps 256" + briefPPO,
	"forecast --horizon 4 --slices 2 --days 2 --rounds 1" + smallForecast,
	smallMigration + "1 --trials 256",
	"placement" + shortPlacement,
	"embedding --nodes 12 --steps 400 --streams 2 --length 20",
	smallRouting + " --trials 2 --radios 8",
	"outside --simulator ./snapshots --steps 256 --episodes 2" + briefPPO,
	library + " --steps 256 --episodes 2" + briefPPO,
}

func TestEveryTaskExplainsItsVerdictItsMethodsAndItsColumns(t *testing.T) {
	for _, task := range tasks.All {
		if !slices.ContainsFunc(wholeRuns, func(command string) bool { return strings.HasPrefix(command, task.Name+" ") }) {
			t.Errorf("%s has no run here", task.Name)
		}
	}
	for _, command := range wholeRuns {
		t.Run(command, func(t *testing.T) {
			sh := purityShell(t)
			flags, isLibrary := strings.CutPrefix(command, library)
			if isLibrary {
				sh.Env = []string{asLibrary + "=1"}
			}
			output := sh.Start("learner " + flags + " --workers 1 --out run").Output()
			for line := range strings.Lines(output) {
				if utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 100 && !strings.HasPrefix(line, "Run ") { // whose path is one word
					t.Errorf("this line is over 100 columns wide: %s", line)
				}
			}
			results, err := page.DecodeResults([]byte(sh.Read("run/" + runfolder.Results)))
			if err != nil {
				t.Fatal(err)
			}
			v := results.Table.Verdict
			wanted := []string{v.Headline, v.Trained, v.Learning, v.Limit, v.Deployed}
			if !strings.Contains(command, "--no-baselines") {
				wanted = append(wanted, v.Today, v.Rival)
			}
			if slices.Contains(wanted, "") {
				t.Errorf("the verdict lacks a part: %#v", v)
			}

			terminal := strings.Join(strings.Fields(output), " ")
			if !strings.HasPrefix(terminal, v.Headline) {
				t.Errorf("the output does not begin with %q", v.Headline)
			}
			onPage := html.UnescapeString(sh.Read("run/" + runfolder.Report))
			for _, line := range append(wanted, meanings(t, results.Table)...) {
				if !strings.Contains(terminal, line) || !strings.Contains(onPage, line) {
					t.Errorf("the terminal or the page lacks %q", line)
				}
			}
		})
	}
}

// meanings returns those of a table's methods, and of the columns of all its details. It requires that each has one, and a name.
func meanings(t *testing.T, table *report.Table) (all []string) {
	for _, row := range table.Rows {
		if row.Label == "" || row.Meaning == "" {
			t.Errorf("the task's glossary lacks the method %s", row.Method)
		}
		all = append(all, row.Meaning)
	}
	for ; table != nil; table = table.Details {
		for _, term := range table.Terms {
			if term.Meaning == "" {
				t.Errorf("the task's glossary lacks the method %s", term.Name)
			}
		}
		for _, c := range table.Shown().Columns {
			if c.Title == "" || c.Meaning == "" {
				t.Errorf("the column %s lacks its title or its meaning", c.Key)
			}
			all = append(all, c.Meaning)
		}
	}
	return all
}
