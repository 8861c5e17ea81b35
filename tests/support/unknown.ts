// What a real agent has sent that none of its rows knows.

import { CONVENTIONS } from "../../src/agents/registry.ts";
import { KnownAgents } from "../../src/core/conventions/known_agents.ts";
import { Allowance } from "../../src/core/conventions/notes.ts";
import { DIALECTS } from "../../src/core/dialects/mod.ts";
import { toolsOf } from "../../src/core/engine/contents.ts";
import { read } from "../../src/core/engine/reading.ts";
import { ReadingCache } from "../../src/core/engine/reading_cache.ts";
import { messageAt } from "../../src/core/engine/texts.ts";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";

const KNOWN_AGENTS = new KnownAgents(CONVENTIONS);
const SETTINGS = engineSettings(withDefaults({}));
const SHOWN_CHARS = 100;

/** The tools that a recorded request offers, and how its notes open, where no row knows them. */
export async function unknownIn({ api, body, headers }) {
  const posted = {
    // The stand-in records Gemini's own body for all of Google's APIs.
    dialect: DIALECTS[body.contents ? "gemini" : api],
    path: "",
    headers: new Headers(headers),
    body: new TextEncoder().encode(JSON.stringify(body)),
  };
  const reading = await read(posted, () => SETTINGS, new ReadingCache(0), KNOWN_AGENTS);
  const { rows, history, envelope, dialect } = reading;
  const tools = toolsOf(reading, envelope.fields)
    .filter(({ name, server }) => !server && !rows.knowsTool(name)).map(({ name }) => name);
  const notes = [];
  for (let at = -history.head.length; at < history.length; at++) {
    for (const part of dialect.read(messageAt(reading, at)).parts) {
      notes.push(...unknownNotes(part, rows.notes, at < 0).map(openingOf));
    }
  }
  return { notes: [...new Set(notes)], tools: [...new Set(tools)] };
}

function unknownNotes({ kind, text, sender }, notes, isInHead) {
  const isUnknown = (piece) => !notes.meaningsOf(piece);
  // The head's system messages are the prompt, which is never cut.
  if (kind === "note" && !isInHead && !sender) {
    return notes.sectionsOf(text, new Allowance()).filter(isUnknown);
  }
  if (kind === "result") {
    return notes.splitOffWrappers(text, new Allowance()).trailing.filter(isUnknown);
  }
  if (kind !== "human") return [];
  // A block that opens with a tag may be a wrapper that is new, which would pass for the user's words.
  return notes.splitAtWrappers(text, new Allowance())
    .filter((piece) => /^\s*<[a-z][\w-]*[ >]/i.test(piece.text) && isUnknown(piece));
}

const openingOf = ({ text, inner = text }) =>
  inner.replace(/\s+/g, " ").trim().slice(0, SHOWN_CHARS);
