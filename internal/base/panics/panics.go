// Package panics turns a panic into one line that says where in the program's own
// code it began. It knows nothing of simulators.
package panics

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// Recover makes a panic the error of the function that defers it.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v, in %s", cause, Place())
	}
}

// Place is for a deferred function, during a panic. It names the innermost call in the
// main module, since a library that panics was most likely misused, or else the innermost of all.
func Place() (place string) {
	module := "main"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path != "" {
		module = build.Main.Path
	}
	calls := make([]uintptr, 64)
	frames := runtime.CallersFrames(calls[:runtime.Callers(0, calls)])
	for panicking, more := false, true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		panicking = panicking || f.Function == "runtime.gopanic"
		if !panicking || strings.HasPrefix(f.Function, "runtime.") {
			continue
		}
		here := fmt.Sprintf("%s (%s:%d)", path.Base(f.Function), path.Base(f.File), f.Line)
		if strings.HasPrefix(f.Function, module) || strings.HasPrefix(f.Function, "main.") && f.Function != "main.main" {
			return here
		}
		if place == "" {
			place = here
		}
	}
	return place
}
