// Keeps a page up to date: it asks for its own address, and changes only what differs.
import { formKey, isInUse } from "./forms.js";

const one = (selector) => document.querySelector(selector);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// An error page says what went wrong. Without one, the connection is to blame.
function showFailure(html = "") {
  const cause = [...parse(html).querySelectorAll("main :is(h1, h1 + p)")].map((part) => part.textContent).join(". ");
  const notice = one("#request-failed");
  const words = notice.querySelector("div");
  words.dataset.text ??= words.textContent;
  words.textContent = cause || words.dataset.text;
  notice.hidden = false;
}

document.addEventListener("htmx:sendError", () => showFailure());
document.addEventListener("htmx:responseError", ({ detail }) => {
  // A dialog covers the page's own notices.
  const notice = detail.elt.closest("dialog")?.querySelector("[data-refusal]");
  if (!notice) return showFailure(detail.xhr.responseText);
  notice.textContent = parse(detail.xhr.responseText).querySelector("main h1 + p")?.textContent;
  notice.hidden = false;
});

let version = "none";
let latest = 0;

// The page at `address`, or null if it is unchanged, cannot be had, or a later request has overtaken this one.
export async function fetchPage(address, { always = false } = {}) {
  const mine = ++latest;
  try {
    const headers = { "Page-Version": always ? "none" : version };
    const response = await fetch(address, { headers, signal: AbortSignal.timeout(30_000) });
    const html = await response.text();
    if (mine !== latest) return null;
    // A redirect is to the sign-in page, whose heading then says what to do.
    if (!response.ok || response.redirected) return showFailure(html) ?? null;
    one("#request-failed").hidden = true;
    if (response.status === 204) return null;
    version = response.headers.get("Page-Version");
    return parse(html);
  } catch {
    return showFailure() ?? null;
  }
}

// What htmx fetched on demand, such as a long result, is not in the page as the server draws it.
const fetchedParts = new WeakSet();
document.addEventListener("htmx:afterSwap", ({ target }) => fetchedParts.add(target));

let lastId = 0;

export function showPage(page) {
  const main = one("#main");
  const inUse = [...main.querySelectorAll("form")].filter(isInUse);
  const drawn = [...page.querySelectorAll("#main form")];
  const twins = inUse.map((form) => drawn.find((other) => formKey(other) === formKey(form)));
  if (twins.includes(undefined)) {
    // The new page has no place for something that is being typed, so the old page stays until that is done.
    version = "none";
    return;
  }
  // A shared id makes the morph treat the two as one element, wherever it has moved to.
  inUse.forEach((form, at) => {
    const id = form.getAttribute("id") ?? `form-${++lastId}`;
    for (const element of [form, twins[at]]) element.setAttribute("id", id);
    // The form itself is left alone, but whether it can be sent is still the server's to say.
    const buttons = twins[at].querySelectorAll("button");
    form.querySelectorAll("button").forEach((button, place) => (button.disabled = Boolean(buttons[place]?.hasAttribute("disabled"))));
  });
  Idiomorph.morph(main, page.querySelector("#main"), {
    callbacks: {
      beforeNodeMorphed: (node) => !inUse.includes(node) && !fetchedParts.has(node),
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  htmx.process(main);
}

// Nothing moves under a finger, an open menu or a selection: a click must act on what was seen.
let pointedAt = 0;
for (const name of ["pointermove", "pointerdown"]) addEventListener(name, () => (pointedAt = Date.now()));
const isBusy = () => Date.now() - pointedAt < 700 || one("#main .menu[open], dialog[open]") || !getSelection().isCollapsed;

export async function refresh(address = location.href, show = showPage) {
  const page = await fetchPage(address);
  if (page && isBusy()) version = "none";
  else if (page) show(page);
}

export function keepRefreshing(work = refresh) {
  const pause = 1000 * document.body.dataset.refreshSeconds;
  async function round() {
    const began = Date.now();
    if (!document.hidden && !isBusy()) await work();
    // A page that is slow to draw is asked for less often, so that loads and saves keep the server.
    setTimeout(round, Math.min(Math.max(pause, 20 * (Date.now() - began)), 60_000));
  }
  if (pause) setTimeout(round, pause);
}
