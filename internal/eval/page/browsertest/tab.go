package browsertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"time"
)

// A Tab is one page in a Browser.
type Tab struct {
	browser *Browser
	session string
}

// Open loads an address in a new window of some width, with light colours.
func (b *Browser) Open(url string, width int) *Tab {
	b.t.Helper()
	tab := &Tab{browser: b}
	var target, attached struct{ TargetID, SessionID string }
	tab.call("Target.createTarget", params{"url": "about:blank", "newWindow": true}, &target)
	tab.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &attached)
	tab.session = attached.SessionID
	tab.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	tab.Resize(width)
	tab.Prefer("light")
	tab.Go(url)
	return tab
}

func (t *Tab) call(method string, arguments params, result any) {
	t.browser.t.Helper()
	if err := t.browser.call(t.session, method, arguments, result); err != nil {
		t.browser.t.Fatalf("%s: %v", method, err)
	}
}

// Go loads another address.
func (t *Tab) Go(url string) {
	t.browser.t.Helper()
	t.Eval("window.leaving = true", nil)
	t.call("Page.navigate", params{"url": url}, nil)
	t.Await(`!window.leaving && document.readyState === "complete"`)
}

// Resize gives the window another width.
func (t *Tab) Resize(width int) {
	t.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// Prefer sets the reader's colour scheme: light or dark.
func (t *Tab) Prefer(scheme string) {
	t.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

func (t *Tab) eval(script string, value any) error {
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	err := t.browser.call(t.session, "Runtime.evaluate", params{"expression": script, "returnByValue": true, "awaitPromise": true}, &reply)
	switch {
	case err != nil:
		return err
	case reply.ExceptionDetails != nil:
		return errors.New(string(reply.ExceptionDetails))
	case value == nil:
		return nil
	}
	return json.Unmarshal(reply.Result.Value, value)
}

// Eval runs some JavaScript in the page, and decodes its value unless that is nil.
func (t *Tab) Eval(script string, value any) {
	t.browser.t.Helper()
	if err := t.eval(script, value); err != nil {
		t.browser.t.Fatalf("%.200s: %v", script, err)
	}
}

// Await returns once an expression is true, and fails the test if it never is.
func (t *Tab) Await(condition string) {
	t.browser.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		var holds bool
		err := t.eval("Boolean("+condition+")", &holds) // which fails while a page is being replaced
		if holds {
			return
		}
		if time.Now().After(deadline) {
			t.browser.t.Fatalf("gave up waiting for %s (%v), with: %s", condition, err, t.Text("header"))
		}
	}
}

// Text returns what can be seen of the first element that a selector matches, if any does.
func (t *Tab) Text(selector string) (text string) {
	t.browser.t.Helper()
	t.Eval(fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector), &text)
	return text
}

// AwaitText returns once the text of an element begins with some.
func (t *Tab) AwaitText(selector, start string) {
	t.browser.t.Helper()
	t.Await(fmt.Sprintf("document.querySelector(%q)?.innerText.startsWith(%q)", selector, start))
}

// A Box is a rectangle, in pixels.
type Box struct{ X, Y, Width, Height float64 }

// Find brings an element into view, and returns its place in the window.
func (t *Tab) Find(selector string) (box Box) {
	t.browser.t.Helper()
	t.Eval(fmt.Sprintf(`(e => (e.scrollIntoView({block: "nearest"}), e.getBoundingClientRect().toJSON()))(document.querySelector(%q))`, selector), &box)
	return box
}

// Move puts the mouse at a place in the window.
func (t *Tab) Move(x, y float64) {
	t.call("Input.dispatchMouseEvent", params{"type": "mouseMoved", "x": x, "y": y}, nil)
}

// Press holds the mouse's button down at a place, until release is called.
func (t *Tab) Press(x, y float64) (release func()) {
	send := func(event string) {
		t.call("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
	send("mousePressed")
	return func() { send("mouseReleased") }
}

// Picture returns what a part of the whole page looks like.
func (t *Tab) Picture(box Box) image.Image {
	t.browser.t.Helper()
	var shot struct{ Data []byte }
	clip := params{"x": box.X, "y": box.Y, "width": box.Width, "height": box.Height, "scale": 1}
	t.call("Page.captureScreenshot", params{"clip": clip, "captureBeyondViewport": true}, &shot)
	picture, err := png.Decode(bytes.NewReader(shot.Data))
	if err != nil {
		t.browser.t.Fatal(err)
	}
	return picture
}
