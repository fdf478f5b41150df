package version

import (
	"runtime/debug"
	"testing"
)

func TestEachKindOfBuildIsDescribed(t *testing.T) {
	const own, troupe = "mod\texample.com/queue\tv0.3.0\t\n", "dep\t" + module + "\tv1.2.0"
	for recorded, want := range map[string]string{
		"mod\t" + module + "\tv1.2.0\th1:x\n":                               "(Troupe) v1.2.0",
		"mod\t" + module + "\tv0.0.0-20270102150405-abcdefabcdef+dirty\t\n": "(Troupe) v0.0.0-20270102150405-abcdefabcdef+dirty",
		"": "(Troupe) (devel)",
		own + "dep\texample.com/other\tv9.0.0\t\n" + troupe + "\t\n": "(example.com/queue) v0.3.0, on Troupe v1.2.0",
		own + troupe + "\n=>\t../troupe\t(devel)\t\n":                "(example.com/queue) v0.3.0, on Troupe (devel)",
		own + troupe + "\n=>\texample.com/fork\tv1.2.1\t\n":          "(example.com/queue) v0.3.0, on Troupe v1.2.1",
	} {
		info, err := debug.ParseBuildInfo(recorded)
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(info); got != want {
			t.Errorf("%q is described as %q, want %q", recorded, got, want)
		}
	}
}
