// Keeps the status page current, and says when the daemon stops answering. The daemon writes all
// the markup.

const REFRESH_MS = 2000, SLOWEST_MS = 5000, OVERDUE_MS = 4000, GIVE_UP_MS = 30000;

let answered = new Date(), requests = 0, timer = 0;

// Changes only what differs, so that focus, selection, scrolling and open lists stay as they are.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const same = child.id && [...old.children].find((other) => other.id === child.id);
    while (same && next && next !== same) next = remove(next);
    if (next?.nodeName === child.nodeName && next.id === child.id) {
      update(next, child);
      next = next.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) next = remove(next);
}

function remove(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function warn() {
  if (document.getElementById("offline")) return;
  const banner = Object.assign(document.createElement("div"), { id: "offline", role: "alert" });
  banner.textContent = `The daemon is not answering. This is its last answer, from ${answered.toLocaleString()}.`;
  document.body.prepend(banner);
  document.title = `No answer · ${document.title}`;
}

async function fetchPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout?.(GIVE_UP_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A proxy's page of error is no answer.
  return page.querySelector("script[src='status.js']") && page;
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  const request = ++requests, started = performance.now();
  const overdue = setTimeout(warn, OVERDUE_MS);
  const page = await fetchPage().catch(() => null);
  clearTimeout(overdue);
  if (request !== requests) return;
  // A slow gateway is asked less often.
  timer = setTimeout(refresh, Math.min(Math.max(REFRESH_MS, 10 * (performance.now() - started)), SLOWEST_MS));
  if (!page) return warn();
  answered = new Date();
  document.getElementById("offline")?.remove();
  document.title = page.title;
  update(document.querySelector("main"), page.querySelector("main"));
}

addEventListener("input", ({ target }) => {
  const address = new URL(location);
  address.searchParams.set("find", target.value);
  address.searchParams.delete("skip");
  history.replaceState(null, "", address);
  refresh();
});
// Sorting and paging keep the reader's place.
addEventListener("click", (event) => {
  const link = event.target.closest("th a, nav a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  if (link.closest("#pages")) document.getElementById("search").scrollIntoView();
  refresh();
});
addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, REFRESH_MS);
