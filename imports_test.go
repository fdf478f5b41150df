package troupe

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/troupe/troupe/"

// layers are folders, from the bottom up. A package may import from its own folder and
// from the layers below. Every package is in one, so a new one cannot escape the rule.
var layers = [][]string{
	{"internal/base", "python"},
	{"internal/encoding"},
	{"internal/numeric", "protocol"},
	{"internal/store", "internal/calls", "broker"},
	{"internal/data", "internal/serve"},
	{"envs", "internal/sim", "data"},
	{"internal/algo", "internal/eval"},
	{"actor", "learner"},
	{"internal/tasks"},
	{"internal/cli"},
	{".", "k8s"},
	{"cmd", "examples", "bench", "internal/release"},
}

// A rule is about the packages in a folder, and those in another.
type rule struct{ folder, other string }

// allowed are the imports beyond those that the layers give.
var allowed = []rule{{folder: "internal/sim", other: "envs"}}

// forbidden are dependencies, direct or not, that the layers would give.
var forbidden = []rule{
	{folder: "envs", other: "broker"},
	{folder: "envs", other: "protocol"},
	{folder: "internal/algo", other: "broker"},
	{folder: "internal/data", other: "broker"},
	{folder: "internal/eval", other: "broker"},
	{folder: "internal/eval", other: "envs"},
	{folder: "internal/sim", other: "broker"},
	{folder: "cmd/learner", other: "k8s"},
	{folder: "cmd/actor", other: "k8s"},
}

// A pkg has paths from the module's root.
type pkg struct {
	path          string
	imports, deps []string
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// packages lists all but those that only tests use.
func packages(t *testing.T) (all []pkg) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}}/|{{join .Imports " "}}|{{join .Deps " "}}`, "./...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(line, "|")
		p := pkg{path: own(fields[0])[0], imports: own(fields[1]), deps: own(fields[2])}
		if strings.HasSuffix(p.path, "test") {
			continue
		}
		if p.path != "broker" && strings.Contains(fields[1], "github.com/nats-io/") {
			t.Errorf("%s imports a NATS library", p.path)
		}
		all = append(all, p)
	}
	return all
}

// own returns the module's packages among some import paths.
func own(paths string) (found []string) {
	for path := range strings.FieldsSeq(paths) {
		if rest, ours := strings.CutPrefix(strings.TrimSuffix(path, "/")+"/", module); ours {
			found = append(found, cmp.Or(strings.TrimSuffix(rest, "/"), "."))
		}
	}
	return found
}

func layerOf(t *testing.T, path string) (level int, folder string) {
	for level, folders := range layers {
		for _, folder := range folders {
			if within(path, folder) {
				return level, folder
			}
		}
	}
	t.Fatalf("%s is in no layer", path)
	return 0, ""
}

func TestImportsRunDownTheLayers(t *testing.T) {
	for _, p := range packages(t) {
		level, folder := layerOf(t, p.path)
		for _, imported := range p.imports {
			otherLevel, other := layerOf(t, imported)
			if otherLevel >= level && other != folder && !slices.Contains(allowed, rule{folder: folder, other: other}) {
				t.Errorf("%s imports %s, which is not below it", p.path, imported)
			}
		}
		for _, r := range forbidden {
			if within(p.path, r.folder) && slices.ContainsFunc(p.deps, func(dep string) bool { return within(dep, r.other) }) {
				t.Errorf("%s depends on %s", p.path, r.other)
			}
		}
	}
}

// taskOf returns the task that a package belongs to, if it is one task's.
func taskOf(path string) string {
	parts := strings.Split(strings.TrimPrefix(path, "internal/"), "/")
	shared := []string{"task", "usersim", "format1", "online", "envstest", "book", "worth"}
	if len(parts) < 2 || parts[0] != "tasks" && parts[0] != "envs" || slices.Contains(shared, parts[1]) {
		return ""
	}
	return parts[1]
}

// builtOn says which task may know another.
var builtOn = map[string]string{"migration": "forecast", "upf": "forecast"}

func TestOnlyATaskKnowsItself(t *testing.T) {
	wiring := []string{"cmd", "bench", "k8s", "examples"}
	for _, p := range packages(t) {
		if p.path == "internal/tasks" || slices.ContainsFunc(wiring, func(folder string) bool { return within(p.path, folder) }) {
			continue
		}
		own := taskOf(p.path)
		for _, dep := range p.deps {
			if task := taskOf(dep); task != "" && task != own && task != builtOn[own] {
				t.Errorf("%s depends on %s", p.path, dep)
			}
		}
	}
}
