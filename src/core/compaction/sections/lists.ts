// Sections that are a label with one short item on each line.

import type { Allocation, Filled, Piece, Section, Sources } from "../allocation.ts";
import type { ListName } from "../message.ts";
import { CHARS_PER_TOKEN, clip } from "../text.ts";
import { scriptTokens } from "../weight.ts";

export interface Item extends Piece {
  text: string;
}

const ITEM_CHARS = 200;

/** A list of `texts`, which come newest first. It shows as many of them as fit, oldest first. */
export function list(
  label: string,
  texts: (sources: Sources, kept: Allocation) => string[],
): Pick<Section<Item>, "labels" | "candidates" | "closing"> {
  return {
    labels: [label],
    candidates: (sources, kept) => texts(sources, kept).map((text) => itemOf(text, sources)),
    closing({ kept, leftOut }: Filled<Item>, { labelled }) {
      const unlisted = leftOut.length > 0 ? [`(${leftOut.length} not listed)`] : [];
      const lines = [...unlisted, ...kept.map(({ text }) => text).reverse()];
      return lines.length > 0 ? [labelled(label, `\n${lines.join("\n")}`)] : [];
    },
  };
}

/** The items of one of the clients' lists that the tail does not start. */
export function itemsIn(name: Exclude<ListName, "tasks">) {
  return ({ inForce, cut }: Sources): string[] =>
    [...inForce.lists[name].values()].filter(({ addedAt }) => addedAt < cut.tailStart).reverse()
      .map(({ text, status }) => oneLine(text) + (status ? ` (${status})` : ""));
}

/** A text as one item of a list. */
export function oneLine(text: string): string {
  return clip(text, ITEM_CHARS).replace(/\s+/g, " ");
}

function itemOf(text: string, { settings }: Sources): Item {
  const tokens = (text.length + "\\n".length) / CHARS_PER_TOKEN + scriptTokens(text, settings);
  return { key: Symbol(), text, tokens };
}
