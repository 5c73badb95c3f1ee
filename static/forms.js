// What every form gets without asking: a double click sends it once, and typing outlives the sending of another form.

const TOKEN = "csrfmiddlewaretoken";
const DOUBLE_CLICK_MS = 3000;

// Hidden inputs named seen_… say what was on screen when the typing began, so they belong to the draft.
const isSeen = (field) => field.name.startsWith("seen_");
const isTypedIn = (field) => field.matches("textarea, select, input:not([type=hidden])");
const isPrivate = (field) => field.matches("[type=password], [type=file], .secret");
const isPost = (form) => form.getAttribute("method") === "post";
const fieldsOf = (form) => [...form.querySelectorAll("[name]:is(input, textarea, select)")];
const draftFields = (form) => fieldsOf(form).filter((field) => isSeen(field) || (isTypedIn(field) && !isPrivate(field)));

function isChanged(field) {
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex > -1 && field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return field.value !== field.defaultValue.replaceAll("\r\n", "\n");
}

const isEdited = (form) => fieldsOf(form).some((field) => isTypedIn(field) && isChanged(field));

export const isInUse = (form) => isEdited(form) || fieldsOf(form).includes(document.activeElement);

// Tells the same form on two drawings of a page: by its address, its fields, and the hidden values that name its object.
export function formKey(form) {
  const named = fieldsOf(form).filter((field) => !isSeen(field) && field.name !== TOKEN && field.name !== "next");
  const parts = named.map((field) => (isTypedIn(field) ? field.name : `${field.name}=${field.value}`));
  return [form.getAttribute("action") ?? location.pathname, ...new Set(parts)].join(" ");
}

// Drafts by form. They are in the tab's storage only between the sending of a form and the next page.
let drafts = {};

export function takeDrafts(root) {
  for (const form of [...root.querySelectorAll("form")].filter(isPost).filter(isEdited)) {
    drafts[formKey(form)] = draftFields(form).map(({ value, checked }) => ({ value, checked }));
  }
}

export function restoreDrafts(root) {
  for (const form of root.querySelectorAll("form")) {
    const draft = drafts[formKey(form)];
    if (!draft) continue;
    delete drafts[formKey(form)];
    draftFields(form).forEach((field, at) => Object.assign(field, draft[at]));
    const changed = draftFields(form).filter((field) => isTypedIn(field) && isChanged(field));
    for (const fold of root.querySelectorAll("details.fold")) fold.open ||= changed.some((field) => fold.contains(field));
  }
}

let sending = null;

document.addEventListener(
  "submit",
  (event) => {
    const form = event.target;
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    const isRepeat = isPost(form) && sending?.form === form && Date.now() - sending.at < DOUBLE_CLICK_MS;
    if (isRepeat || (question && !confirm(question))) {
      event.preventDefault();
      event.stopPropagation();
    } else if (!form.matches("[data-in-pane]")) {
      sending = { form, at: Date.now() };
    }
  },
  { capture: true },
);

document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.verb === "post" && event.detail.elt.matches(".htmx-request")) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt === sending?.form && !detail.xhr.getResponseHeader("HX-Redirect")) sending = null;
});

addEventListener("pagehide", () => {
  if (sending || document.querySelector("[data-carries-drafts]")) {
    takeDrafts(document);
    const sent = formKey(sending?.form ?? document.querySelector("[data-carries-drafts]"));
    sessionStorage.drafts = JSON.stringify({ drafts, sent });
  }
  const token = sending?.form.querySelector(`[name=${TOKEN}]`)?.value;
  if (token) sessionStorage.lastSent = JSON.stringify({ address: location.href, token });
  sending = null;
});

const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const wasRefused = Boolean(document.querySelector(".toasts .error:not([hidden])"));

const stored = JSON.parse(sessionStorage.drafts ?? "{}");
delete sessionStorage.drafts;
drafts = stored.drafts ?? {};
// The form that was sent keeps its typing only if it was refused, or never reached the server.
if (!wasRefused && !cameBack) delete drafts[stored.sent];
restoreDrafts(document);
if (!document.querySelector("[data-carries-drafts]")) drafts = {};

// Back draws the page anew, with a new token. With the old one, the server knows the form that was just sent from here.
// Signing in changes the token for good, so only a project's pages do this.
if (wasRefused) delete sessionStorage.lastSent;
const lastSent = JSON.parse(sessionStorage.lastSent ?? "{}");
if (cameBack && lastSent.address === location.href && location.pathname.match(/^\/(p\/|projects)/)) {
  for (const field of document.querySelectorAll(`[name=${TOKEN}]`)) field.value = lastSent.token;
}

// A refused form comes back at the top of its page, where it would look saved.
const firstError = document.querySelector("#main .errorlist");
if (firstError) {
  for (const fold of document.querySelectorAll("details.fold")) fold.open ||= fold.contains(firstError);
  firstError.closest(".field")?.querySelector("input, textarea, select")?.focus({ preventScroll: true });
  addEventListener("load", () => firstError.scrollIntoView({ block: "center" }));
}
