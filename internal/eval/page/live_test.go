package page

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/eval/page/browsertest"
)

func TestInChromiumARedrawLosesNothing(t *testing.T) {
	var drawn atomic.Int64
	var curves, stalled, ended atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(100 * time.Millisecond)
		run := sample(plain)
		html, _ := run.Page()
		if !ended.Load() {
			run.Results = nil
			run.Pending = []string{fmt.Sprint("Training ", drawn.Add(1))}
			if !curves.Load() {
				run.Stages = nil
			}
			live := &Live{State: Working, Actors: []Actor{{Name: "one"}}}
			if stalled.Load() {
				live.State = Stalled
			}
			html, _ = run.LivePage(live)
		}
		_, _ = w.Write(html)
	}))
	t.Cleanup(server.Close)
	tab := browsertest.Start(t).Open(server.URL, 1100)
	tab.AwaitText("#status", "live")
	awaitRedraws := func() {
		tab.Await(fmt.Sprintf(`parseInt(document.querySelector("h1").innerText.slice(9)) > %d`, drawn.Load()+2))
	}

	// A slow click, during which a section comes that would move its target.
	summary := tab.Find("summary")
	release := tab.Press(summary.X+40, summary.Y+summary.Height/2)
	curves.Store(true)
	tab.AwaitText("#status", "paused")
	for seen := drawn.Load(); drawn.Load() < seen+3; {
		time.Sleep(10 * time.Millisecond)
	}
	release()
	awaitRedraws()
	var kept bool
	tab.Eval(`document.querySelector("details").open && document.activeElement.tagName === "SUMMARY" && !!document.querySelector(".chart")`, &kept)
	if !kept {
		t.Error("the click or the focus was lost")
	}

	tab.Eval(`document.querySelector(".scroll").focus()`, nil)
	curves.Store(false)
	awaitRedraws()
	tab.Eval(`document.activeElement.matches(".scroll") && !document.querySelector(".chart")`, &kept)
	if !kept {
		t.Error("the table lost the focus when a section above it went")
	}

	tab.Eval(`getSelection().selectAllChildren(document.querySelector("h1"))`, nil)
	tab.AwaitText("#status", "paused while text is selected")
	tab.Eval(`getSelection().removeAllRanges()`, nil)
	tab.AwaitText("#status", "live")
	stalled.Store(true)
	tab.AwaitText("#status", "no progress")

	// The page ends as the report is, but for what the reader has unfolded.
	ended.Store(true)
	tab.AwaitText("h1", "The verdict.")
	const contents = `document.querySelector("details").open = false, document.querySelector("main").outerHTML`
	var followed, fresh string
	tab.Eval(contents, &followed)
	tab.Go(server.URL)
	tab.Eval(contents, &fresh)
	if followed != fresh {
		t.Errorf("the page ended as\n%.3000s", followed)
	}
}

func TestInChromiumALivePageOpenedAsAFileSaysSo(t *testing.T) {
	run := &Run{Pending: []string{"Training."}}
	tab := browsertest.Start(t).Open(saved(t, "live.html", must(t)(run.LivePage(&Live{State: Working}))), 390)
	if status := tab.Text("#status"); status != "a saved copy, which is not kept up to date" {
		t.Error(status)
	}
}
