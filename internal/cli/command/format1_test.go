package command_test

import (
	"path/filepath"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

const changedSinceCheckpoint = "has changed since its checkpoint was written: a setting in config.yaml"

func TestStoredInterruptedRunsRefuseAChange(t *testing.T) {
	setting := func(old, replacement string) change { return replacing("config.yaml", old, replacement) }
	trace := replacing("inputs/trace/trace.csv", ",106\n", ",107\n")
	for _, c := range []struct {
		run    string
		what   string
		change change
	}{
		{run: "cartpole", what: "clip", change: setting("clip: 0.2", "clip: 0.3")},
		{run: "cartpole", what: "shards", change: setting("shards: 2", "shards: 4")},
		{run: "cartpole", what: "the checkpoint before the last", change: both(setting("clip: 0.2", "clip: 0.3"), keepingOnlyPrevious)},
		{run: "outside-form", what: "learning rate", change: setting("learning-rate: 0.02", "learning-rate: 0.03")},
		{run: "upf", what: "trace", change: trace},
		{run: "upf", what: "kind of trace", change: setting("trace-kind: rate", "trace-kind: count")},
		{run: "upf", what: "learning rate", change: setting("learning-rate: 0.02", "learning-rate: 0.03")},
		{run: "upf", what: "added setting", change: setting("boot: 5s", "boot: 5s\nscrape: 2s")},
		{run: "upf", what: "agent", change: setting("agent: ppo", "agent: paper")},
		{run: "upf-paper", what: "trace", change: trace},
		{run: "upf-paper", what: "kappa", change: setting("kappa: 20", "kappa: 21")},
		{run: "upf-dqn", what: "trace", change: trace},
		{run: "upf-dqn", what: "epsilon", change: setting("epsilon: 0.05", "epsilon: 0.1")},
		{run: "upf-untidy", what: "boot", change: setting("boot: 5s", "boot: 6s")},
		{run: "forecast", what: "training row", change: replacing("inputs/data/north.csv", ",38.5,", ",1482.25,")},
		{run: "forecast", what: "test row", change: changingLastRow("inputs/data/south.csv")},
		{run: "forecast", what: "learning rate", change: setting("learning-rate: 0.002", "learning-rate: 0.003")},
		{run: "placement", what: "entropy", change: setting("entropy: 0.1", "entropy: 0.2")},
		{run: "placement-untidy", what: "entropy", change: setting("entropy: 0.1", "entropy: 0.2")},
		{run: "routing", what: "packets", change: setting("packets: 50000", "packets: 60000")},
		{run: "migration", what: "forecaster", change: setting("forecast-decay: 2", "forecast-decay: 3")},
		{run: "migration", what: "test slots", change: setting("clip:", "test-from: 90\nclip:")},
		{run: "migration-untidy", what: "seed", change: setting("\nseed: 1", "\nseed: 2")},
	} {
		t.Run(c.run+"/"+c.what, func(t *testing.T) {
			sh := commandtest.New(t).Copy("run", stored+"/interrupted/"+c.run).Copy("inputs", stored+"/inputs")
			c.change(sh, "run")
			refusesUnwritten(sh, changedSinceCheckpoint, "learner resume run"+simulatorOf(sh, c.run))
		})
	}
}

// keepingOnlyPrevious leaves a run as a crash does between the two steps of saving a checkpoint.
func keepingOnlyPrevious(sh *commandtest.Shell, run string) {
	sh.Write(run+"/checkpoint.previous", sh.Read(run+"/checkpoint"))
	removing("checkpoint")(sh, run)
}

func TestStoredFederationRefusesAChange(t *testing.T) {
	sh := commandtest.New(t).Copy("run", stored+"/finished/federation")
	replacing("config.yaml", "decay: 2", "decay: 3")(sh, "run")
	refusesUnwritten(sh, changedSinceCheckpoint, "learner resume run")
}

// If this fails, today's code no longer gives such a run the inputs that it began with.
func TestStoredUnfinishedRunsAreKnownByTheirCheckpoints(t *testing.T) {
	configs, err := filepath.Glob("testdata/unfinished/*/config.yaml")
	if err != nil || len(configs) == 0 {
		t.Fatalf("there are no runs: %v", err)
	}
	for _, config := range configs {
		dir := filepath.Dir(config)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			sh := commandtest.New(t).Copy("changed", dir).Copy("unchanged", dir)
			replacing("config.yaml", "\nseed: 1", "\nseed: 2")(sh, "changed")
			refusesUnwritten(sh, changedSinceCheckpoint, "learner resume changed")
			requireAccepted(sh, "unchanged")
		})
	}
}

// The first release knew fewer units, so today's values need not be those that it hashed.
func TestStoredRunIsNotRefusedForAUnit(t *testing.T) {
	requireAccepted(commandtest.New(t).Copy("run", "testdata/unfinished/unsure/millibytes"), "run")
}

// requireAccepted resumes a run only as far as the log's first words, which come after every check.
func requireAccepted(sh *commandtest.Shell, run string) {
	p := sh.Start("learner resume --workers 0 --listen 127.0.0.1:0 " + run)
	p.Says("the run has no identity.json")
	p.Kill()
}
