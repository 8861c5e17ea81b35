// What the reader has open: its text, its match, and its place while the page changes around it.

import { ask } from "./session.js";

/** The search for which each box with text was last marked. @type {WeakMap<Element, string>} */
const markedFor = new WeakMap();
/** @type {WeakSet<Element>} */
const loading = new WeakSet();

const openBoxes =
  () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("details[open] > pre")]);

/** The ids of the open items. */
export const openIds = () => openBoxes().map((box) => box.parentElement?.id ?? "");

/** Gives each open item its text, and shows its match. One that fails is tried again next time. */
export async function fillOpenItems() {
  await Promise.all(
    openBoxes().map(async (box) => {
      if (box.dataset.text && !markedFor.has(box) && !await load(box, box.dataset.text)) return;
      const query = document.querySelector("input")?.value ?? "";
      if (markedFor.get(box) !== query) showMatch(box, query);
      markedFor.set(box, query);
    }),
  );
}

/** Makes a box that has been closed start afresh when it opens. @param {Element} box */
export const forget = (box) => markedFor.delete(box);

/**
 * @param {HTMLElement} box
 * @param {string} path
 */
async function load(box, path) {
  if (loading.has(box)) return false;
  loading.add(box);
  const { ok, text } = await ask(path);
  loading.delete(box);
  box.textContent = text;
  return ok;
}

/**
 * Marks the first match of the search and scrolls to it, since an item can be very long.
 * @param {HTMLElement} box
 * @param {string} query
 */
function showMatch(box, query) {
  const text = box.textContent ?? "";
  const match = query && RegExp(RegExp.escape(query), "i").exec(text);
  if (!match) return box.replaceChildren(text);
  const mark = document.createElement("mark");
  mark.textContent = match[0];
  box.replaceChildren(text.slice(0, match.index), mark, text.slice(match.index + match[0].length));
  box.scrollTop += topOf(mark) - topOf(box) - box.clientHeight / 3;
  // While someone types, the search box has to stay in view.
  if (document.activeElement?.id !== "search") mark.scrollIntoView({ block: "nearest" });
}

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;

/**
 * Runs `change`, and puts back what a browser forgets of an element that has moved: its scroll,
 * the selection, the focus, and its place in the window.
 * @param {() => void} change
 */
export function keepingPlace(change) {
  const focused = document.activeElement;
  const scrolls = openBoxes().map((box) => ({ box, scrollTop: box.scrollTop }));
  const anchor = focused?.id === "search" ? undefined : itemBeingRead();
  const anchorTop = anchor ? topOf(anchor) : 0;
  const restoreSelection = savedSelection();
  change();
  for (const { box, scrollTop } of scrolls) box.scrollTop = scrollTop;
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
  restoreSelection();
  if (!anchor?.isConnected) return;
  // On a phone, each list scrolls by itself.
  anchor.closest(".card")?.scrollBy(0, topOf(anchor) - anchorTop);
  scrollBy(0, topOf(anchor) - anchorTop);
}

function itemBeingRead() {
  const inView = openBoxes().filter((box) => {
    const { top, bottom } = box.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  return inView.find((box) => box.parentElement?.contains(document.activeElement)) ?? inView[0];
}

function savedSelection() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return () => {};
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const texts = () => [anchorNode?.textContent, focusNode?.textContent].join();
  const before = texts();
  return () => {
    if (!anchorNode?.isConnected || !focusNode?.isConnected || texts() !== before) return;
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  };
}
