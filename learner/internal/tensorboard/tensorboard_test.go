//go:build unix

package tensorboard

import (
	"errors"
	"os"
	"testing"
)

func TestOnlyTheFoldersOwnEventsAreEmptied(t *testing.T) {
	t.Chdir(t.TempDir())
	const own, link = "events.out.tfevents.000001.troupe", "events.out.tfevents.000002.troupe"
	if err := errors.Join(os.WriteFile(own, []byte("old"), 0o666), os.WriteFile("mine", []byte("kept"), 0o666), os.Symlink("mine", link)); err != nil {
		t.Fatal(err)
	}
	w, err := Create(".")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for name, want := range map[string]string{own: "", "mine": "kept", "events.out.tfevents.000003.troupe": ""} {
		if got, err := os.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}
