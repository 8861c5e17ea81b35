// Keeps the page in step with the view that its address names.

import imported from "morphdom";
import { drawCharts } from "./charts.js";
import { onKey } from "./keys.js";
import { ask, redeemTicket } from "./session.js";

// Its types describe the CommonJS build, where the function would be one level down.
const morphdom = /** @type {typeof imported.default} */ (/** @type {unknown} */ (imported));

const REFRESH_MS = 1000;
const TYPING_MS = 150;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const route = () => location.hash.startsWith("#/") ? location.hash.slice(1) : "/conversations";

let shown = { path: "", html: "" };
let latestRefresh = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {number} ms */
function refreshIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(refresh, ms);
}

async function refresh() {
  // A page that nobody can see costs the proxies nothing.
  if (document.hidden && shown.html) return;
  const mine = ++latestRefresh;
  await redeemTicket().catch(() => {});
  const wanted = route();
  const { status, ok, text } = await ask(`view${wanted}`);
  if (mine !== latestRefresh) return;
  refreshIn(REFRESH_MS);
  const state = ok ? "live" : status === 401 ? "locked" : "reconnecting";
  if (document.body.dataset.state !== state) {
    document.body.dataset.state = find("#state").textContent = state;
  }
  if (state === "reconnecting") return;
  show(wanted.replace(/\?.*/, ""), ok ? text : find("#locked").innerHTML);
}

/**
 * Changes only what differs, so that focus, selection and scrolling stay.
 * @param {string} path
 * @param {string} html
 */
function show(path, html) {
  if (path !== shown.path) enter(path);
  else if (html === shown.html) return;
  shown = { path, html };
  morphdom(find("main"), `<main>${html}</main>`, { onBeforeElUpdated: mayUpdate });
  drawCharts();
  // A view that chose the newest conversation stays with it, or busy agents would take turns.
  const pinned = document.querySelector("[data-address]")?.getAttribute("data-address");
  if (pinned && pinned !== location.hash) history.replaceState(null, "", pinned);
  document.title = [document.querySelector("main h1")?.textContent?.trim(), "cliff"].filter(Boolean)
    .join(" · ");
}

/** @param {string} path */
function enter(path) {
  find("main").replaceChildren();
  scrollTo(0, 0);
  find("#problem").textContent = "";
  find("#effect").textContent = "";
  for (const link of document.querySelectorAll("header a")) {
    link.ariaCurrent = String(`#${path}`.startsWith(link.getAttribute("href") ?? ""));
  }
}

/**
 * Keeps what the browser has added: open items and their text, charts, and what is being typed.
 * @param {HTMLElement} old
 * @param {HTMLElement} next
 */
function mayUpdate(old, next) {
  if (old instanceof HTMLDetailsElement) next.toggleAttribute("open", old.open);
  Object.assign(old.dataset, next.dataset);
  const isTyping = old.id === "search" && old === document.activeElement;
  return !(next.dataset.chart || next.dataset.text || isTyping);
}

/** @param {Event} event */
async function loadItem({ target }) {
  if (!(target instanceof HTMLDetailsElement && target.open)) return;
  const box = target.querySelector("pre");
  if (!box?.dataset.text) return;
  box.textContent = (await ask(box.dataset.text)).text;
  showMatch(box);
}

/**
 * Marks the first match of the search and scrolls to it, since an item can be very long.
 * @param {HTMLElement} box
 */
function showMatch(box) {
  const query = document.querySelector("input")?.value;
  const text = box.firstChild;
  const match = query && RegExp(RegExp.escape(query), "i").exec(box.textContent ?? "");
  if (!text || !match) return;
  const [range, mark] = [new Range(), document.createElement("mark")];
  range.setStart(text, match.index);
  range.setEnd(text, match.index + match[0].length);
  range.surroundContents(mark);
  box.scrollTop = mark.offsetTop - box.offsetTop - box.clientHeight / 3;
}

/** @param {Event} event */
async function giveOrder({ target }) {
  if (!(target instanceof HTMLElement && target.dataset.order)) return;
  const { ok, text } = await ask(target.dataset.order, "POST");
  find("#problem").textContent = ok ? "" : `That order was not given: ${text}`;
  find("#effect").textContent = ok ? text : "";
  refreshIn(0);
}

/** @param {Event} event */
function search({ target }) {
  if (!(target instanceof HTMLInputElement)) return;
  history.replaceState(null, "", `#${shown.path}?${new URLSearchParams({ q: target.value })}`);
  latestRefresh++;
  refreshIn(TYPING_MS);
}

// `toggle` does not bubble.
document.addEventListener("toggle", loadItem, { capture: true });
document.addEventListener("click", giveOrder);
document.addEventListener("input", search);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => refreshIn(0));
addEventListener("hashchange", () => refreshIn(0));
refreshIn(0);
