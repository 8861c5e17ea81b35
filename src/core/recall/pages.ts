// What the recall tool answers: dropped output, or a search of it, a page at a time.

import { markerId } from "../compaction/marker_id.ts";
import { clip, length } from "../compaction/text.ts";
import type { Item } from "../engine/contents.ts";

/** The tool's arguments. */
export interface Question {
  id?: string;
  query?: string;
  page?: number;
}

/** An answer for the model. */
export interface Page {
  text: string;
  isError?: boolean;
}

/** Small enough that no agent cuts a page short or moves it to a file. */
const PAGE_CHARS = 8000;
const MATCHES_A_PAGE = 15;
const LABEL_CHARS = 160;
const AROUND_MATCH_CHARS = 100;

/** One output if the question has an id; else the outputs that hold its query, the newest first. */
export function recallPage(dropped: readonly Item[], question: Question): Page {
  const { id, query = "", page = 1 } = question;
  const outputs = outputsById(dropped);
  if (!id) return searchPage(outputs, query, page);
  const output = outputs.get(markerId(id));
  if (output) return outputPage(output, page);
  return { text: "No dropped output has that id. Search with a query instead.", isError: true };
}

interface Output {
  id: string;
  label: string;
  text: string;
}

/** A call can have several results, and two calls' ids can end alike. Such outputs are joined. */
function outputsById(dropped: readonly Item[]): Map<string, Output> {
  const outputs = new Map<string, Output>();
  for (const item of dropped.filter(({ kind }) => kind === "output")) {
    const id = markerId(item.id ?? "");
    const label = clip(item.label, LABEL_CHARS);
    const earlier = outputs.get(id);
    if (earlier) earlier.text += `\n[later output, of ${label}]\n${item.text}`;
    else outputs.set(id, { id, label, text: item.text });
  }
  return outputs;
}

function outputPage({ id, label, text }: Output, page: number): Page {
  const characters = [...text];
  const body = characters.slice((page - 1) * PAGE_CHARS, page * PAGE_CHARS).join("");
  return paged(`id ${id}, ${label}`, body, page, characters.length / PAGE_CHARS);
}

function searchPage(outputs: Map<string, Output>, query: string, page: number): Page {
  const wanted = new RegExp(RegExp.escape(query), "i");
  const matches = [...outputs.values()].reverse()
    .filter(({ label, text }) => wanted.test(text) || wanted.test(label));
  if (matches.length === 0) {
    return { text: query ? "No dropped output holds that text." : "No output has been dropped." };
  }
  const lines = matches.slice((page - 1) * MATCHES_A_PAGE, page * MATCHES_A_PAGE)
    .map((output) => matchLine(output, wanted));
  const heading = `${matches.length} found, the newest first`;
  return paged(heading, lines.join("\n"), page, matches.length / MATCHES_A_PAGE);
}

function matchLine({ id, label, text }: Output, wanted: RegExp): string {
  const at = Math.max(0, text.search(wanted));
  const page = Math.floor(length(text.slice(0, at)) / PAGE_CHARS) + 1;
  const around = text.slice(Math.max(0, at - AROUND_MATCH_CHARS), at + AROUND_MATCH_CHARS);
  return `id ${id}, page ${page}, ${label}: ${around}`.replace(/\s+/g, " ");
}

function paged(heading: string, body: string, page: number, pagesFilled: number): Page {
  const last = Math.ceil(pagesFilled);
  if (page > last) return { text: `There is no page ${page}; the last is ${last}.`, isError: true };
  // Half a character in a history would have the provider refuse every later request.
  return { text: `[${heading}; page ${page} of ${last}]\n${body}`.toWellFormed() };
}
