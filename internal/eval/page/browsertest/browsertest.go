// Package browsertest opens pages in headless Chromium, for tests.
package browsertest

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// Need returns the browser, or skips a test if there is none.
func Need(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no chromium on PATH")
	return ""
}

// DOM returns a page as the browser holds it, once its scripts have had a few seconds of simulated time.
func DOM(t *testing.T, url string, flags ...string) string {
	t.Helper()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir(), "--virtual-time-budget=3500", "--dump-dom")
	if os.Geteuid() == 0 { // as which it does not start otherwise
		flags = append(flags, "--no-sandbox")
	}
	var log bytes.Buffer
	browser := exec.CommandContext(t.Context(), Need(t), append(flags, url)...)
	browser.Stderr = &log
	dom, err := browser.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return string(dom)
}
