// Keeps the page in step with the view that its address names.

import imported from "morphdom";
import { drawCharts } from "./charts.js";
import { onKey } from "./keys.js";
import { fillOpenItems, forget, keepingPlace, openIds } from "./reading.js";
import { ask, redeemTicket } from "./session.js";

// Its types describe the CommonJS build, where the function would be one level down.
const morphdom = /** @type {typeof imported.default} */ (/** @type {unknown} */ (imported));

const REFRESH_MS = 1000;
const TYPING_MS = 150;
const MOST_OPEN = 100;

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
  const [path = "", query] = route().split("?");
  const wanted = new URLSearchParams(query);
  for (const id of openIds().slice(0, MOST_OPEN)) wanted.append("open", id);
  const { status, ok, text } = await ask(`view${path}?${wanted}`);
  if (mine !== latestRefresh) return;
  refreshIn(REFRESH_MS);
  if (status === 401) show(path, find("#locked").innerHTML);
  else if (ok) show(path, text);
  const isStale = find("#stale").textContent !== "";
  const state = status === 401 ? "locked" : !ok ? "reconnecting" : isStale ? "stale" : "live";
  if (document.body.dataset.state !== state) {
    document.body.dataset.state = find("#state").textContent = state;
  }
  if (state === "live") fillOpenItems();
}

/**
 * Changes only what differs, so that reading is not disturbed.
 * @param {string} path
 * @param {string} html
 */
function show(path, html) {
  if (path !== shown.path) enter(path);
  else if (html === shown.html) return;
  shown = { path, html };
  const next = document.createElement("main");
  next.innerHTML = html;
  keepingPlace(() => {
    // The last view is of more use than a notice that its proxy has gone.
    const away = next.querySelector(":scope > [data-away]:only-child")?.getAttribute("data-away");
    const isKept = away && find("main").querySelector(":scope > :not(.notice)");
    find("#stale").textContent = isKept ? `${away} This is how it last was.` : "";
    if (!isKept) morphdom(find("main"), next, { onBeforeElUpdated: mayUpdate });
    drawCharts();
  });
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
  if (old.id === "texts" && old.querySelector("#sides") && !next.querySelector("#sides")) {
    old.classList.add("behind");
    return false;
  }
  if (old.matches(".written[open] > pre")) {
    old.classList.toggle("replaced", old.textContent !== next.textContent);
    return false;
  }
  const isTyping = old.id === "search" && old === document.activeElement;
  return !(next.dataset.chart || next.dataset.text || isTyping);
}

/** @param {Event} event */
function onToggle({ target }) {
  if (!(target instanceof HTMLDetailsElement)) return;
  if (target.open) return void fillOpenItems();
  const box = target.querySelector(":scope > pre");
  if (box) forget(box);
  if (!box?.matches(".replaced")) return;
  shown.html = "";
  refreshIn(0);
}

/** @param {MouseEvent} event */
async function giveOrder({ target, detail: clicks }) {
  // By the second click of a double one, Hold has become Release.
  if (!(target instanceof HTMLElement && target.dataset.order) || clicks > 1) return;
  const { ok, text } = await ask(target.dataset.order, "POST");
  find("#problem").textContent = ok ? "" : `That was not done: ${text}`;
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
document.addEventListener("toggle", onToggle, { capture: true });
document.addEventListener("click", giveOrder);
document.addEventListener("input", search);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => refreshIn(0));
addEventListener("hashchange", () => refreshIn(0));
refreshIn(0);
