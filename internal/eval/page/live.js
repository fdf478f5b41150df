// The learner holds each request for a second, or until the run ends, and the next follows at once.
// So a tab in the background, whose timers are slowed, is still there to take the final report.
const watcher = Math.random().toString(36).slice(2);
const patience = 2500;
let answered = 0;      // when the learner last did
let refused = false;   // whether the last request failed
let pressed = false;   // a redraw could move what is being clicked
let held = null;       // a page that has come, and is not shown yet

// key tells an element from its siblings, so that it stays itself when another is put before it.
function key(node) {
  const heading = node.matches?.("section, details, figure") ? node.firstElementChild.textContent : "";
  return node.nodeName + heading;
}

// morph makes old like fresh, and keeps every element that it can, with its focus, scroll and folding.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  let next = old.firstChild;
  const dropUntil = end => {
    while (next !== end) {
      next = next.nextSibling;
      (next?.previousSibling ?? old.lastChild).remove();
    }
  };
  const wanted = [...fresh.childNodes];
  const keys = wanted.map(key);
  wanted.forEach((child, i) => {
    let match = next;
    while (match && key(match) !== keys[i]) {
      const needed = match.nodeType === Node.ELEMENT_NODE && keys.includes(key(match), i);
      match = needed ? null : match.nextSibling;
    }
    if (!match) {
      old.insertBefore(child, next);
      return;
    }
    dropUntil(match);
    next = match.nextSibling;
    morph(match, child);
  });
  dropUntil(null);
}

function state(page) {
  return page.getElementById("status")?.dataset.state ?? "final";
}

function describe() {
  const silence = Date.now() - answered;
  const now = state(document);
  if (now === "stopped") return ["stopped", "lost"];
  if (refused) return ["the learner has gone, so this is the last that was seen. If it was killed, learner resume continues the run", "lost"];
  if (silence > patience) return [`not up to date: no answer from the learner for ${Math.round(silence / 1000)} s`, "lost"];
  if (held) return [pressed ? "paused" : "paused while text is selected", ""];
  if (now === "stalled") return ["no progress", "lost"];
  if (now === "waiting") return ["waiting for actors", ""];
  return ["live", "live"];
}

function show() {
  const last = held && ["final", "stopped"].includes(state(held));
  if (held && !pressed && (last || getSelection().isCollapsed)) {
    document.title = held.title;
    morph(document.querySelector("main"), held.querySelector("main"));
    held = null;
  }
  const status = document.getElementById("status");
  if (status && (answered || refused)) {
    const [text, style] = describe();
    status.firstChild.data = text;
    status.className = style;
  }
}

async function follow() {
  for (;;) {
    let now = "lost";
    try {
      const response = await fetch(location.href, {headers: {"Troupe-Poll": watcher}, cache: "no-store"});
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (response.ok && fresh.querySelector('meta[content="Troupe report"]')) {
        now = state(fresh);
        answered = Date.now();
        if (now !== "stopped" || state(document) !== now) held = fresh;
      }
    } catch {
      // It is lost.
    }
    refused = now === "lost";
    show();
    if (now === "final") return;
    // A run that is resumed at this address takes the page up again.
    if (now === "lost" || now === "stopped") await new Promise(wake => setTimeout(wake, 1000));
  }
}

if (location.protocol === "file:") {
  const status = document.getElementById("status");
  if (status) status.textContent = "a saved copy, which is not kept up to date";
} else {
  addEventListener("pointerdown", event => pressed = event.button === 0);
  for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => pressed = false);
  document.addEventListener("visibilitychange", show);
  setInterval(show, 250);
  follow();
}
