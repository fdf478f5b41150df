package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestTheUsualToolsUnpackAnArchive(t *testing.T) {
	when := time.Date(2027, 1, 2, 15, 4, 6, 0, time.UTC)
	files := []file{{"bin/learner", 0o755, []byte("program")}, {"docs/größe.md", 0o644, []byte("text")}}
	for tool, flags := range map[string]string{"tar": "-xzf", "unzip": "-q"} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			name, archive, err := pack("troupe", files, when, tool == "unzip")
			if err == nil {
				err = os.WriteFile(filepath.Join(dir, name), archive, 0o666)
			}
			if err == nil {
				_, err = run(dir, []string{"LC_ALL=C.UTF-8"}, tool, flags, name)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, f := range files {
				path := filepath.Join(dir, "troupe", f.name)
				data, _ := os.ReadFile(path)
				if info, err := os.Stat(path); err != nil || string(data) != string(f.data) || info.Mode()&0o700 != f.mode&0o700 || !info.ModTime().Equal(when) {
					t.Errorf("%s came out as %q, %+v (%v)", f.name, data, info, err)
				}
			}
		})
	}
}
