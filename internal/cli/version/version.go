// Package version says which Troupe a program was built with. The Go toolchain
// records that, so no build has to be told.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

const module = "github.com/troupe/troupe"

// Troupe returns a release's tag, or Go's pseudo-version of a commit. It is
// "(devel)" if the build was not from either, as with "go run".
func Troupe() string { return troupe(build()) }

// Line returns the answer to --version.
func Line(program string) string {
	return fmt.Sprintf("%s %s %s %s/%s", program, describe(build()), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func build() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
}

// describe gives the version of a user's own program before that of its Troupe.
func describe(info *debug.BuildInfo) string {
	if info.Main.Path == module || info.Main.Path == "" {
		return "(Troupe) " + troupe(info)
	}
	return fmt.Sprintf("(%s) %s, on Troupe %s", info.Main.Path, of(&info.Main), troupe(info))
}

func troupe(info *debug.BuildInfo) string {
	for _, m := range info.Deps {
		if m.Path == module {
			return of(m)
		}
	}
	return of(&info.Main)
}

// of looks through a replace directive, since the version that it replaces was not built.
func of(m *debug.Module) string { return cmp.Or(cmp.Or(m.Replace, m).Version, "(devel)") }
