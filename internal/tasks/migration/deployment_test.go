package migration

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/journal"
	"github.com/troupe/troupe/internal/tasks/task"
)

const storedRun = "../../cli/command/testdata/format1/migration"

// trainedRun returns a run with today's methods, and networks of the default sizes.
func trainedRun(t commandtest.T) string {
	sh := commandtest.New(t)
	sh.Start("learner migration --nodes 5 --slots 120 --trials 32 --forecast-rounds 2 --move-mb 12 --out run").Output()
	return sh.Path("run")
}

// generatedDeployer puts a method of the stored run on a generated scenario.
func generatedDeployer(tb testing.TB, s *scenario, method string, seed uint64) *deployer {
	return deployerOf(tb, storedRun, s, method, seed)
}

func deployerOf(tb testing.TB, run string, s *scenario, method string, seed uint64) *deployer {
	file, err := task.ReadPolicy(run, name)
	if err != nil {
		tb.Fatal(err)
	}
	t, err := load(file)
	if err != nil {
		tb.Fatal(err)
	}
	s.MaxDelay = t.MaxDelay
	s.Cost = t.Cost
	s.Cost.MaxViolated = 0.001 // so that the feedback is at work
	if err := s.assemble(seed); err != nil {
		tb.Fatal(err)
	}
	return newDeployer(s, t, task.Choice{Method: method}, run, file)
}

// rough are disruptions under which something is nearly always down or on its way.
var rough = disruptions{NodeMTBF: 30 * time.Hour, LinkMTBF: 40 * time.Hour, RepairTime: 30 * time.Minute, MoveMB: 12, MoveMbps: 5, WakeTime: 4 * time.Minute}

// spoil adds wrapped counters, and bursts that are suspect until they have lasted.
func spoil(t migration.Traffic, rng *random.Source) {
	for range 2 * t.Chains {
		c := rng.IntN(t.Chains)
		from := rng.IntN(t.Slots())
		factor := []float64{1e9, 7, 2}[rng.IntN(3)]
		for slot := from; slot < min(from+[]int{1, 2, 6}[rng.IntN(3)], t.Slots()); slot++ {
			t.Row(slot)[c] = min(factor*t.Row(slot)[c], 4e9)
		}
	}
}

// told returns the update with some of a scenario's slots.
func told(s *scenario, from, to int) *update {
	return &update{
		first:   from,
		traffic: rowsFrom(s.traffic.Before(to), from),
		down:    func(row int) (migration.Down, bool) { return s.model.Failures.At(from + row), true },
	}
}

// reopen returns a state as a program finds it that has just started.
func reopen(t *testing.T, d *deployer, file *journal.File) *stateFile {
	t.Helper()
	f := &stateFile{deployer: d, file: file}
	if _, err := f.open(); err != nil {
		t.Fatal(err)
	}
	return f
}

func newJournal(t *testing.T) *journal.File {
	file, err := journal.Open(filepath.Join(t.TempDir(), "state"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return file
}

func mustTake(t *testing.T, f *stateFile, u *update) (notes string) {
	t.Helper()
	all, err := f.next(t.Context(), u)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(all, "\n")
}

// Whatever the method, the failures and the bad samples, and however the calls are repeated and interrupted.
func TestSlotBySlotGivesTheTablesPlan(t *testing.T) {
	var indebted, moving, lost, suspected bool
	run := trainedRun(t)
	sample := deployerOf(t, run, &scenario{Nodes: 4, Slots: 10}, "", 1)
	methods := deployable(sample.scenario.methods(t.Context(), sample.trained))
	methods = append(methods, method{name: dppoAgent}) // which is the stored run's
	for i := range 2 * len(methods) {
		if methods[i/2].name == dppoAgent {
			run = storedRun
		}
		rng := random.Source(i)
		s := &scenario{Nodes: 8, Slots: 180, test: 110 + rng.IntN(20)}
		if i%2 == 1 {
			s.Disruptions = rough
		}
		if i == 2 || i == 4 { // so long that the oldest slots are forgotten
			s = &scenario{Nodes: 4, Slots: 8700, test: 8590}
		}
		d := deployerOf(t, run, s, methods[i/2].name, uint64(i))
		spoil(s.traffic, &rng)
		if i%3 == 0 {
			s.traffic.Starts = []int{5, 160}
		}
		plan, err := s.chosen(t.Context(), task.Choice{Method: d.method}, d.trained)
		if err != nil {
			t.Fatal(err)
		}

		file := newJournal(t)
		f := reopen(t, d, file)
		slot := s.test
		from := 0
		var last []int
		for want := range s.model.PlayMeasured(plan, s.traffic, s.test) {
			for range 1 + rng.IntN(5)/4 {
				if rng.IntN(12) == 0 {
					f = reopen(t, d, file)
				}
				u := told(s, from, slot)
				if rng.IntN(2) == 0 {
					u.hosts = last
				}
				notes := mustTake(t, f, u)
				if got := f.deployment.operator.Planned.Hosts; !slices.Equal(got, want) || notes != "" {
					t.Fatalf("case %d, %s, slot %d: %v, want %v. %s", i, d.method, slot, got, want, notes)
				}
			}
			if rng.IntN(20) == 0 && f.rewrite(f.deployment) != nil {
				t.Fatal("the state cannot be rewritten")
			}
			state := f.deployment.operator.Planned
			indebted = indebted || state.Debt > 0
			moving = moving || len(state.Moves) > 0
			lost = lost || slices.Contains(state.Running, migration.Lost)
			suspected = suspected || strings.Contains(strings.Join(f.deployment.meterNotes(), ""), "suspect")
			last = slices.Clone(want)
			from = slot - rng.IntN(3)
			slot++
		}
	}
	if !indebted || !moving || !lost || !suspected {
		t.Errorf("the cases had debt: %v, moves in flight: %v, lost VNFs: %v, suspect figures: %v", indebted, moving, lost, suspected)
	}
}

func TestTheTableSeesWhatTrainingSaw(t *testing.T) {
	s := &scenario{Nodes: 5, Slots: 700, test: 650}
	d := generatedDeployer(t, s, "", 2)
	forecast, persistence := s.sights(d.trained)
	forecasts, err := s.forecast(t.Context(), d.trained.Forecaster, s.traffic, s.test)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []migration.Outlook{*forecasts, migration.Persistence(s.traffic, d.trained.Older)} {
		got, _ := s.recorded(t.Context(), []migration.Sight{forecast, persistence}[i])()
		from := s.test * s.traffic.Chains
		for _, pair := range [][2]migration.Traffic{{got.Median, want.Median}, {got.Spread, want.Spread}, {got.Later, want.Later}} {
			if !slices.Equal(pair[0].Mbps[from:], pair[1].Mbps[from:]) {
				t.Errorf("outlook %d starts with %v, want %v", i, pair[0].Row(s.test), pair[1].Row(s.test))
			}
		}
	}
}

func TestAStateStopsGrowing(t *testing.T) {
	s := &scenario{Nodes: 4, ChainCount: 2, Slots: 20_000}
	d := generatedDeployer(t, s, "", 1)
	var sizes []int
	for _, slots := range []int{10_000, 20_000} {
		p, _, err := d.begin(t.Context(), told(s, 0, slots))
		if err != nil {
			t.Fatal(err)
		}
		file, _ := p.encode()
		sizes = append(sizes, len(file))
	}
	if sizes[1] > sizes[0]+1000 || sizes[0] > 2*110_000 {
		t.Errorf("it has %v bytes", sizes)
	}
}

func TestAStateThatIsCutOffHasAllThatWasAnswered(t *testing.T) {
	s := &scenario{Nodes: 4, Slots: 30}
	d := generatedDeployer(t, s, localSearch, 1)
	f := reopen(t, d, newJournal(t))
	var sizes []int
	var whole []byte
	for slot := 20; slot < 23; slot++ {
		mustTake(t, f, told(s, 0, slot))
		whole, _ = os.ReadFile(f.file.Name())
		sizes = append(sizes, len(whole))
	}
	for length := sizes[1]; length < sizes[2]; length += 7 {
		if p, _, err := d.decode(whole[:length]); err != nil || p.operator.Slot != 21 {
			t.Fatalf("cut to %d of %v bytes: %v", length, sizes, err)
		}
	}
	for at := strings.Index(string(whole), "\n") + 1; at < sizes[1]; at += 37 {
		damaged := slices.Clone(whole)
		damaged[at]++
		if _, _, err := d.decode(damaged); err == nil {
			t.Fatalf("it was read with byte %d changed", at)
		}
	}
}

func TestAnUpdateThatIsCutShortChangesNothing(t *testing.T) {
	s := &scenario{Nodes: 4, Slots: 30}
	f := reopen(t, generatedDeployer(t, s, "", 1), newJournal(t))
	mustTake(t, f, told(s, 0, 20))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.next(ended, told(s, 20, 25)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if begun, err := f.open(); !begun || f.deployment.operator.Slot != 20 {
		t.Errorf("it is not back at slot 20: %v", err)
	}
}

func TestSlotsThatNobodyPlannedStillCount(t *testing.T) {
	s := &scenario{Nodes: 6, Slots: 60}
	d := generatedDeployer(t, s, noLearning, 1)
	for slot := 40; slot < 43; slot++ {
		for c := range s.traffic.Chains {
			s.traffic.Row(slot)[c] *= 3
		}
	}
	f := reopen(t, d, newJournal(t))
	mustTake(t, f, told(s, 0, 40))
	hosts := slices.Clone(f.deployment.operator.Planned.Hosts)
	mustTake(t, f, told(s, 40, 43))

	want := 0.0
	stay := s.model.NewState(hosts)
	for slot := 40; slot < 43; slot++ {
		want += s.model.Settle(stay, s.traffic.Row(slot), migration.Down{}).Violated
	}
	if got := f.deployment.operator.Planned.Debt; want < 1 || math.Abs(got-want) > 0.01 {
		t.Errorf("the debt is %v, want about %v", got, want)
	}
}

func TestAVNFOnItsWayIsNotAstray(t *testing.T) {
	s := &scenario{Nodes: 8, Slots: 120, Disruptions: disruptions{MoveMB: 12, MoveMbps: 5}}
	d := generatedDeployer(t, s, noLearning, 1)
	silent := reopen(t, d, newJournal(t))
	reporting := reopen(t, d, newJournal(t))
	underWay := false
	for slot := 100; slot < 120; slot++ {
		mustTake(t, silent, told(s, 0, slot))
		want := silent.deployment.operator
		u := told(s, 0, slot)
		u.hosts = want.Opening.Running
		underWay = underWay || !slices.Equal(u.hosts, want.Opening.Hosts)
		if notes := mustTake(t, reporting, u); notes != "" || !slices.Equal(reporting.deployment.operator.Planned.Hosts, want.Planned.Hosts) {
			t.Fatalf("slot %d: the plans differ. %s", slot, notes)
		}
	}
	if !underWay {
		t.Error("no move outlasted its slot")
	}
}
