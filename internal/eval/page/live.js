async function poll() {
  const status = document.getElementById("status");
  try {
    const response = await fetch(location.href, {headers: {"Troupe-Poll": "1"}});
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const old = document.querySelector("main");
    const open = new Set([...old.querySelectorAll("details[open] > summary")].map(s => s.textContent));
    for (const s of fresh.querySelectorAll("summary")) s.parentNode.open = open.has(s.textContent);
    const final = !fresh.getElementById("status");
    if (final || getSelection().isCollapsed) {
      const scrolled = [...old.querySelectorAll(".scroll")].map(e => e.scrollLeft);
      old.replaceWith(fresh.querySelector("main"));
      document.querySelectorAll(".scroll").forEach((e, i) => e.scrollLeft = scrolled[i] ?? 0);
      document.title = fresh.title;
    }
    if (final) return;
  } catch {
    status.textContent = "the learner does not answer, so this is the last that was seen";
    status.className = "lost";
  }
  setTimeout(poll, 1000);
}
setTimeout(poll, 1000);
