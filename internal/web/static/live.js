// Keeps the page up to date. The server only says that something has changed;
// the page is then fetched again, and what differs is changed in place.
"use strict";

const byId = (id) => document.getElementById(id);

// morph keeps each node that it can, and with it the reader's focus, selection and place.
function morph(old, next) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  const theReaders = (name) => name === "open" || name === "selected";
  for (const { name } of [...old.attributes]) if (!theReaders(name) && !next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (!theReaders(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.matches("[data-copy]")) return;

  const wanted = [...next.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  for (const node of [...old.childNodes]) if (node.id && !ids.has(node.id)) node.remove();
  const named = new Map([...old.children].filter((node) => node.id).map((node) => [node.id, node]));
  let place = old.firstChild;
  for (const node of wanted) {
    const twin = node.id ? named.get(node.id) : place && !place.id && place.nodeName === node.nodeName && place;
    if (twin && twin === place) place = place.nextSibling;
    else old.insertBefore(twin || node, place);
    if (twin && !twin.isEqualNode(node)) morph(twin, node);
  }
  while (place) {
    const after = place.nextSibling;
    place.remove();
    place = after;
  }
}

function localizeTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const today = date.toDateString() === new Date().toDateString();
    time.title = time.dateTime;
    time.textContent = date.toLocaleString(undefined, today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
  }
}

function showConnected(connected) {
  byId("lost").hidden = connected;
  byId("connection").className = connected ? "live" : "";
  byId("connection").textContent = connected ? "Live" : "Offline";
}

let fetching = false;
let outdated = false;

async function refresh() {
  outdated = true;
  if (fetching) return;
  fetching = true;
  try {
    while (outdated) {
      outdated = false;
      const response = await fetch(location.href);
      if (response.status === 401) return location.reload();
      const page = new DOMParser().parseFromString((await response.text()).replace(/<style>[^]*?<\/style>/, ""), "text/html");
      const focused = document.activeElement;
      localizeTimes(page);
      for (const region of document.querySelectorAll("[data-live]")) morph(region, page.getElementById(region.id));
      document.title = page.title;
      if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
    }
  } catch {
    showConnected(false);
  } finally {
    fetching = false;
  }
}

let events;
let silence;

// connect starts anew after two missed heartbeats. A hidden tab gives its connection up, since a browser has only six.
function connect() {
  events?.close();
  clearTimeout(silence);
  if (document.hidden) return;
  const expect = (milliseconds) => {
    clearTimeout(silence);
    silence = setTimeout(() => (showConnected(false), connect()), milliseconds);
  };
  events = new EventSource("/events");
  events.onmessage = ({ data }) => {
    if (data === "change" || !byId("lost").hidden) refresh();
    showConnected(true);
    expect(25000);
  };
  events.onerror = () => {
    showConnected(false);
    expect(2000);
    refresh();
  };
  expect(25000);
}

const filter = byId("filter");
for (const type of ["input", "submit"]) {
  filter?.addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    const query = new URLSearchParams([...new FormData(filter)].filter(([, value]) => value));
    history.replaceState(null, "", query.size ? "?" + query : "/");
    refresh();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && filter && !event.target.matches("input, select")) {
    event.preventDefault();
    filter.elements.q.focus();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const code = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code); // Only a secure page has the clipboard.
    target.textContent = "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

document.addEventListener("visibilitychange", connect);
localizeTimes(document);
connect();
