// The span scanner must agree with `JSON.parse`.

import assert from "node:assert/strict";
import { findList, nextElement } from "../../src/base/wire/spans.ts";
import { repeated } from "./fragments.ts";
import { oddText, oddValue } from "./random.ts";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** JSON with white space and escapes wherever they are allowed. */
function spelled(random, value) {
  const space = () => random.pick(["", "", " ", "\r\n\t"]);
  const spell = (inner) => space() + spelled(random, inner) + space();
  if (Array.isArray(value)) return `[${value.map(spell).join() || space()}]`;
  if (value && typeof value === "object") {
    return `{${Object.entries(value).map((field) => field.map(spell).join(":")).join()}}`;
  }
  if (typeof value !== "string" || random.oneIn(2)) return JSON.stringify(value);
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `"${value.split("").map(escaped).join("")}"`;
}

function elementsIn(text) {
  const bytes = new TextEncoder().encode(text);
  const list = findList(bytes, ["messages"]);
  if (list === undefined) return undefined;
  const elements = [];
  for (let span = { end: list }; (span = nextElement(bytes, list, span.end));) {
    elements.push(JSON.parse(decoder.decode(bytes.subarray(span.start, span.end))));
  }
  return elements;
}

function body(random) {
  const messages = random.some(8, () => oddValue(random));
  return spelled(random, { before: { messages: [1] }, odd: oddValue(random), messages, after: 1 });
}

export const spans = {
  make: body,
  check: (text) => assert.deepEqual(elementsIn(text), JSON.parse(text).messages),
};

export const brokenSpans = {
  make(random) {
    const text = body(random);
    const at = random.below(text.length);
    const noise = random.oneIn(10) ? repeated(oddText(random).slice(0, 3)) : oddText(random);
    return text.slice(0, at) + noise + (random.oneIn(3) ? "" : text.slice(at + random.below(3)));
  },
  check(text) {
    try {
      elementsIn(text);
    } catch (error) {
      if (!(error instanceof SyntaxError) && error.name !== "TooComplexError") {
        throw error;
      }
    }
  },
};
