// Command paper regenerates the tables of the UPF paper, and prints them beside
// its figures. Run it from the repository's root, with "task bench:paper". It
// continues where it was stopped.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/runfolder"
)

var flags struct {
	Out   string `default:"runs/paper" help:"The folder of the runs."`
	Bin   string `default:"bin" help:"The folder of learner and policy."`
	Seeds int    `default:"8" help:"Trainings of each agent at each boot time."`
}

var boots = []string{"0.25s", "5s", "10s"}

// An outcome is a method's row in a closing table.
type outcome struct {
	Method         string
	Pods, Blocking float64
}

// published has the paper's outcome at each boot time, where it gives any.
var published = map[string][]outcome{
	"paper": {{Pods: 46.598, Blocking: 0.009338}, {Pods: 46.908, Blocking: 0.009125}, {Pods: 47.129, Blocking: 0.0088}},
	"hpa":   {{Pods: 48.446, Blocking: 0.0063}, {Pods: 48.452, Blocking: 0.0073}, {Pods: 48.456, Blocking: 0.007425}},
	"svm":   {{Pods: 46.443, Blocking: 0.0104}, {Pods: 48.425, Blocking: 0.00325}, {Pods: 47.959, Blocking: 0.004013}},
}

func main() {
	log.SetFlags(0)
	kong.Parse(&flags)
	run("learner", "sweep", "upf", "--vary=preset=paper,dqn", "--vary=boot=0.25s,5s,10s", fmt.Sprint("--seeds=", flags.Seeds), "--no-baselines", "--out", filepath.Join(flags.Out, "agents"))
	table := report.Table{Title: "The paper's evaluation day", Notes: []string{
		fmt.Sprintf("± is a 95%% interval over %d training seeds. The HPA is not trained.", flags.Seeds),
	}, Columns: []report.Column{
		{Title: "pods", Decimals: 2}, {Title: "blocking", Decimals: 3, Percent: true},
		{Title: "published pods", Decimals: 2}, {Title: "published blocking", Decimals: 3, Percent: true},
	}}
	for _, method := range []string{"paper", "hpa", "svm", "logistic", "dqn"} {
		for i, boot := range boots {
			theirs := outcome{Pods: math.NaN(), Blocking: math.NaN()}
			if published[method] != nil {
				theirs = published[method][i]
			}
			ours := outcomes(method, boot)
			table.Rows = append(table.Rows, report.Row{Method: method + ", boot " + boot, Figures: []report.Estimate{
				report.MeanOf(ours, func(o outcome) float64 { return o.Pods }), report.MeanOf(ours, func(o outcome) float64 { return o.Blocking }),
				report.Exactly(theirs.Pods), report.Exactly(theirs.Blocking),
			}})
		}
	}
	if err := table.Print(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// outcomes returns a method's, one for each seed.
func outcomes(method, boot string) (all []outcome) {
	if method == "hpa" { // any run tunes it, however short
		return pick(method, run("learner", "--preset=dqn", "--steps=1", "--boot", boot, "--out", filepath.Join(flags.Out, "hpa-"+boot), "--resume-if-exists", "--json"))
	}
	for seed := 1; seed <= flags.Seeds; seed++ {
		agent := func(preset string) string {
			return filepath.Join(flags.Out, "agents", "preset="+preset+",boot="+boot, fmt.Sprint("seed-", seed))
		}
		dir := agent(method)
		if method == "svm" || method == "logistic" {
			dir = filepath.Join(flags.Out, fmt.Sprint(method, "-", boot, "-", seed))
			if !runfolder.Exists(dir) {
				run("policy", "distil", agent("paper"), "--model", method, "--out", dir)
			}
		}
		all = append(all, pick(method, run("policy", "eval", dir, "--json"))...)
	}
	return all
}

func pick(method string, printed []byte) (picked []outcome) {
	var table struct{ Results []outcome }
	if err := json.Unmarshal(printed, &table); err != nil {
		log.Fatal(err)
	}
	for _, o := range table.Results {
		if o.Method == method {
			picked = append(picked, o)
		}
	}
	return picked
}

func run(program string, args ...string) []byte {
	cmd := exec.Command(filepath.Join(flags.Bin, program), args...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		log.Fatal(cmd, ": ", err)
	}
	return printed
}
