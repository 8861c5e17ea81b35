// The keyboard. Cut and hold have no key of their own, so that a slip cannot give an order.

/** @type {Record<string, () => void>} */
const ACTIONS = {
  "1": () => location.assign("#/conversations"),
  "2": () => location.assign("#/context"),
  "3": () => location.assign("#/money"),
  "j": () => move(1),
  "k": () => move(-1),
  "/": () => document.getElementById("search")?.focus(),
  "Escape": () => location.assign("#/conversations"),
};

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
    return;
  }
  const action = ACTIONS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** @param {number} by */
function move(by) {
  const stops = [...document.querySelectorAll("[data-stop]")].filter((it) => it.checkVisibility());
  const next = stops[stops.findIndex((it) => it === document.activeElement) + by];
  if (next instanceof HTMLElement) next.focus();
}
