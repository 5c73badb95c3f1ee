// The little that HTML and htmx cannot do alone. Behaviour is asked for with data attributes.
import "./forms.js";
import { keepRefreshing } from "./live.js";

const one = (selector) => document.querySelector(selector);
const remember = (name, value) => {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
};

// The server writes times in the zone that this cookie names.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone) remember("tembory_zone", zone);

// Pages on plain HTTP have no clipboard API. The source may be hidden, so a stand-in is selected.
function copyBySelecting(text, button) {
  const field = Object.assign(document.createElement("textarea"), { value: text, className: "visually-hidden" });
  button.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  button.focus();
  return copied;
}

async function copy(button) {
  const source = button.dataset.copy ? one(button.dataset.copy) : button.parentElement.querySelector("pre");
  if (navigator.clipboard) await navigator.clipboard.writeText(source.textContent);
  else if (!copyBySelecting(source.textContent, button)) return;
  const label = button.querySelector("span") ?? button;
  label.dataset.text ??= label.textContent;
  label.textContent = document.body.dataset.copied;
  setTimeout(() => (label.textContent = label.dataset.text), 1500);
}

function setTheme(button) {
  document.documentElement.dataset.theme = button.dataset.setTheme;
  remember("tembory_theme", button.dataset.setTheme);
  for (const other of document.querySelectorAll("[data-set-theme]")) other.ariaPressed = other === button;
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  const button = target.closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-print]")) print();
  if (button?.matches("[data-set-theme]")) setTheme(button);
  if (button?.matches("[data-close]")) button.closest("dialog")?.close() ?? button.closest(".notice")?.remove();
});

// An arrow key changes a list's choice too, so only a form that changes nothing is sent this way.
const sendsItself = (field) => field.closest("[data-autosubmit]") && field.form?.getAttribute("method") !== "post";
let unsent = null;

document.addEventListener("change", ({ target }) => {
  for (const name of target.dataset.clears?.split(" ") ?? []) target.form.elements[name].value = "";
  if (!sendsItself(target)) return;
  // Leaving a text field changes it. If that was for the form's next field, or a year is half typed, there is more to come.
  unsent = target.form;
  setTimeout(() => {
    const isLeaving = document.activeElement !== target && target.matches("input:not([type=checkbox], [type=radio])");
    const isHalfTyped = target.type === "date" && target.value && target.value < "1970";
    if (!isHalfTyped && !(isLeaving && target.form.contains(document.activeElement))) target.form.requestSubmit();
  });
});

document.addEventListener("submit", () => (unsent = null));
document.addEventListener("focusout", ({ relatedTarget }) => {
  if (unsent && !relatedTarget) unsent.requestSubmit();
});

// After Back, a filter shows what the address says, and not what the browser remembers.
for (const form of document.querySelectorAll("form:has([data-autosubmit]), form[data-autosubmit]")) form.autocomplete = "off";

// A menu hangs from its button's right edge, which on a phone may leave it off the screen.
document.addEventListener(
  "toggle",
  ({ target }) => {
    const items = target.matches(".menu[open]") && target.querySelector(".menu-items");
    if (!items) return;
    items.style.translate = "";
    const { left, right } = items.getBoundingClientRect();
    items.style.translate = `${Math.max(8 - left, 0) + Math.min(document.documentElement.clientWidth - 8 - right, 0)}px`;
  },
  { capture: true },
);

// The thread page changes its address without a new page, so the way back is read when it is needed.
document.addEventListener("submit", ({ target }) => {
  const here = target.querySelector("[data-this-address]");
  if (here) here.value = location.pathname + location.search + location.hash;
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "dialog" && !target.open) target.showModal();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
  const typing = event.target.closest("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && one("#search")) {
    event.preventDefault();
    one("#search").select();
  } else if (event.key === "j" || event.key === "k") {
    step(event.key === "j" ? 1 : -1);
  } else if (/^[1-7]$/.test(event.key)) {
    document.querySelectorAll(".panel-tab")[event.key - 1]?.click();
  }
});

// j and k open the next or previous turn on a thread, and move along the rows of a list.
function step(by) {
  const turns = [...document.querySelectorAll(".turn")];
  const rows = turns.length ? turns : [...document.querySelectorAll("a.list-row")];
  const at = rows.indexOf(turns.length ? one(".turn[aria-current]") : document.activeElement);
  const row = rows[at < 0 && by < 0 ? rows.length - 1 : at + by];
  row?.focus();
  if (row && turns.length) row.click();
}

if (!one(".timeline")) keepRefreshing();
// On a phone the menu scrolls sideways, and its current entry may be out of sight.
const entry = one(".topbar nav [aria-current]");
if (entry) entry.parentElement.scrollLeft = entry.offsetLeft - (entry.parentElement.clientWidth - entry.offsetWidth) / 2;
setTimeout(() => document.querySelectorAll(".toasts .ok").forEach((toast) => toast.remove()), 8000);
