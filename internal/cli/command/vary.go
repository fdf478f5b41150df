package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/tasks/task"
)

// sweepFlags are what "learner sweep" takes beside a task's flags.
type sweepFlags struct {
	Vary  []string `sep:"none" placeholder:"FLAG=A,B" group:"The sweep" help:"A flag, and the values to try. Given several times, it tries every combination. Write \\, for a comma within a value."`
	Seeds int      `default:"3" group:"The sweep" help:"Trainings of each combination, with the seeds from --seed on."`
}

const maxSweepRuns = 10_000

// check returns an error unless the command line, of which these are some flags, can be swept.
func (f *sweepFlags) check(line *learnerLine, args []string) error {
	if line.trainer == nil {
		return errors.New("sweep takes a task; to continue one, give the same command with its --out")
	}
	for _, vary := range f.Vary {
		name, _ := splitVary(vary)
		if slices.ContainsFunc(line.parsed.Flags(), func(f *kong.Flag) bool { return f.Name == name && f.Tag.Has("local") }) {
			return errors.New("a sweep's runs share their actors, and so their simulator's program: make a sweep for each")
		}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "-" || strings.HasSuffix(arg, "=-") }) {
		return errors.New("a sweep reads its inputs again for each run, so give it a file in place of standard input")
	}
	return cmp.Or(checkSweepable(line), validate.Between("--seeds", f.Seeds, 1, maxSweepRuns))
}

// checkSweepable returns an error unless a task's settings suit one run of a sweep.
func checkSweepable(line *learnerLine) error {
	for _, f := range line.parsed.Flags() {
		if file := f.Tag.Get("replaces"); file != "" && !f.Target.IsZero() {
			return fmt.Errorf("a sweep takes no --%s, since its runs need the same input: train once, and give --%s the file in that run's inputs folder", f.Name, file)
		}
	}
	if f, ok := line.trainer.(task.Federator); ok && f.Sites() > 0 {
		return errors.New("a true federation cannot be swept, since each site keeps one model")
	}
	return nil
}

func splitVary(vary string) (flag string, values []string) {
	flag, list, _ := strings.Cut(strings.TrimLeft(vary, "-"), "=")
	return flag, kong.SplitEscaped(list, ',')
}

// combinations returns every list of settings, as FLAG=VALUE.
func (f *sweepFlags) combinations(args []string) ([][]string, error) {
	all := [][]string{nil}
	for _, vary := range f.Vary {
		flag, values := splitVary(vary)
		switch {
		case len(values) == 0 || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, fmt.Errorf("--vary %q needs different values, as in --vary boot=5s,10s", vary)
		case slices.Contains([]string{"seed", "seeds", "vary", "out", "workers"}, flag):
			return nil, fmt.Errorf("--%s cannot be varied; --seeds says how many seeds to try", flag)
		case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg+"=", "--"+flag+"=") }):
			return nil, fmt.Errorf("--%s is varied, and so cannot be set elsewhere as well", flag)
		case len(all)*len(values)*f.Seeds > maxSweepRuns:
			return nil, fmt.Errorf("the sweep is past the limit of %d runs", maxSweepRuns)
		}
		var longer [][]string
		for _, settings := range all {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(settings), flag+"="+value))
			}
		}
		all = longer
		args = append(slices.Clip(args), "--"+flag)
	}
	return all, nil
}
