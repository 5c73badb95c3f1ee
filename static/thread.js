// The thread page. One answer holds both the timeline and the open turn, so the two never disagree.
import { restoreDrafts, takeDrafts } from "./forms.js";
import { fetchPage, keepRefreshing, refresh, showPage } from "./live.js";

const one = (selector) => document.querySelector(selector);
const timeline = one(".timeline");
const pane = () => one("#execution");

// An address with no turn means the newest. Naming the turn keeps it open through refreshes, Back and other languages.
const opened = new URL(location);
opened.searchParams.set("turn", pane().dataset.turn);
history.replaceState(null, "", opened);
let shownQuery = location.search;
let openings = 0;

// The address with the turns that the timeline lists, which may be more than it began with.
function withRange(address, { from, to } = timeline.dataset) {
  const url = new URL(address, location);
  const turn = url.searchParams.get("turn");
  if (from && (turn === pane().dataset.turn || one(`#turn-${Number(turn)}`))) url.search += `&from=${from}&to=${to}`;
  return url;
}

function showKeepingPlace(page) {
  const wasAtEnd = !timeline.dataset.to && timeline.scrollHeight - timeline.scrollTop - timeline.clientHeight < 8;
  const anchor = [...timeline.querySelectorAll("li[id^=turn-]")].find((row) => row.offsetTop >= timeline.scrollTop);
  const offset = anchor?.offsetTop - timeline.scrollTop;
  const isLonger = page.querySelector(".timeline").dataset.from !== timeline.dataset.from;
  showPage(page);
  if (wasAtEnd && !isLonger) timeline.scrollTop = timeline.scrollHeight;
  else if (anchor?.isConnected) timeline.scrollTop = anchor.offsetTop - offset;
  watchEnds();
}

// Scrolling to either end of the timeline lists more turns.
const ends = new IntersectionObserver(async (entries) => {
  const end = entries.find((entry) => entry.isIntersecting)?.target;
  if (!end || openings) return;
  openings++;
  const page = await fetchPage(withRange(location, end.dataset), { always: true });
  openings--;
  if (page) showKeepingPlace(page);
});

function watchEnds() {
  ends.disconnect();
  for (const end of timeline.querySelectorAll("[data-from]")) ends.observe(end);
}

function markTurn(number) {
  one(".turn[aria-current]")?.removeAttribute("aria-current");
  one(`#turn-${number} .turn`)?.setAttribute("aria-current", "true");
}

function revealTurn(centre) {
  const turn = one(".turn[aria-current]");
  const above = turn?.offsetTop - timeline.scrollTop;
  if (!turn) {
    if (centre) timeline.scrollTop = timeline.scrollHeight;
  } else if (centre || above < 0 || above + turn.offsetHeight > timeline.clientHeight) {
    timeline.scrollTop = turn.offsetTop - (timeline.clientHeight - turn.offsetHeight) / 2;
  }
}

async function open(url, { push = true, reveal = false } = {}) {
  openings++;
  const page = await fetchPage(withRange(url), { always: true });
  if (!--openings && !page) markTurn(pane().dataset.turn);
  if (!page) return;
  const { turn } = page.querySelector("#execution").dataset;
  const [sameTurn, scrolled, focused] = [pane().dataset.turn === turn, pane().scrollTop, document.activeElement.id];
  const [top, tabsTop] = [scrollY, one(".panel-tabs")?.getBoundingClientRect().top];
  url.searchParams.set("turn", turn);
  if (push) history.pushState(null, "", url);
  shownQuery = location.search;
  takeDrafts(pane());
  pane().replaceChildren();
  showKeepingPlace(page);
  restoreDrafts(pane());
  document.getElementById(focused)?.focus({ preventScroll: true });
  pane().scrollTop = sameTurn ? scrolled : 0;
  // On a phone the whole page scrolls. The tabs stay where the finger left them.
  scrollTo(0, top);
  if (sameTurn && tabsTop) scrollBy(0, one(".panel-tabs").getBoundingClientRect().top - tabsTop);
  else if (pane().getBoundingClientRect().top < 0) pane().scrollIntoView();
  if (reveal && one(".panel-tabs").getBoundingClientRect().top > innerHeight / 2) one(".panel-tabs").scrollIntoView();
  const anchor = document.getElementById(url.hash.slice(1));
  if (anchor) Object.assign(anchor, { open: true }).classList.add("pointed");
  (anchor ?? one("#explanation"))?.scrollIntoView({ block: "nearest" });
  revealTurn(false);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#main a[href]:not([target], [hx-get])");
  if (link?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const url = new URL(link.href);
  if (link.matches(".turn")) {
    markTurn(url.searchParams.get("turn"));
    if (pane().dataset.panel) url.searchParams.set("panel", pane().dataset.panel);
  }
  // A finding's link opens a panel, which may be below the screen.
  open(url, { reveal: link.matches(".finding .btn") });
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-in-pane]")) return;
  event.preventDefault();
  const filled = [...new FormData(event.target)].filter(([, value]) => value);
  open(new URL(`?${new URLSearchParams(filled)}`, location));
});

const openAddress = () => open(new URL(location), { push: false });
addEventListener("popstate", () => location.search !== shownQuery && openAddress());

keepRefreshing(() => {
  if (openings) return;
  // Back was pressed while the network was away.
  return location.search === shownQuery ? refresh(withRange(location), showKeepingPlace) : openAddress();
});
revealTurn(true);
watchEnds();
