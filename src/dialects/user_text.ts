// Clients put their own text into user messages, and the user's words into reminders and tool
// results. This file tells the two apart.

import type { Part, Prose } from "../compaction/message.ts";

const OPENING_TAG = /\s*<([a-z][\w-]*)(?:\s[^<>]{0,200})?>/iy;
/** Tags that a client sends in the same block as the user's words. */
const CLIENT_TAG = /<(system-reminder|task-notification|ide_\w+|environment_details)>/g;
const CLIENT_OPENING =
  /^\s*(?:# AGENTS\.md instructions|Base directory for this skill:|\[Request interrupted by user[^\]]*\]\s*$|Caveat: The messages below were generated)/;
const COMMAND = /^\s*<command-(?:name|message)>/;
const QUEUED_MESSAGE =
  /^\s*(?:<system-reminder>\s*)?The user sent (?:a new|the following) message[^:\n]*:\s*/;
const QUEUED_MESSAGE_END =
  /\n\n(?:IMPORTANT: After completing|This is how Claude Code surfaces|Please address this message)|<\/system-reminder>\s*$/;
const REJECTION_REASON =
  /^(?:The user doesn't want to|Permission (?:for|to) [^\n]{0,200} denied|The user rejected permission)[^]{0,400}?(?:the user said|with the following feedback):\s*/;

const human = (text: string): Prose => ({ kind: "human", text });
const injected = (text: string): Prose => ({ kind: "injected", text });

/** One text block of a user message. `previous` is the text block before it. */
export function userText(text: string, previous = ""): Prose[] {
  if (COMMAND.test(text)) {
    return [human(`${between(text, "command-name")} ${between(text, "command-args")}`.trim())];
  }
  const expandsCommand = COMMAND.test(previous) && !previous.includes("<local-command-stdout>");
  if (expandsCommand || CLIENT_OPENING.test(text)) return [injected(text)];
  return splitAtClientTags(text).map((piece) =>
    (isWrapped(piece) && !isPaste(piece)) || QUEUED_MESSAGE.test(piece)
      ? clientText(piece)
      : human(piece)
  );
}

/** Text from the client itself, unless it relays a message typed while the agent was working. */
export function clientText(text: string): Prose {
  const opening = QUEUED_MESSAGE.exec(text)?.[0];
  if (opening === undefined) return injected(text);
  return human(text.slice(opening.length).split(QUEUED_MESSAGE_END)[0]?.trim() ?? "");
}

/** A tool's output, with any words of the user's that the client put into it as parts of their own. */
export function toolOutput(id: string, text: string, error = false, running = false): Part[] {
  const queued: Prose[] = [];
  if (text.trimEnd().endsWith("</system-reminder>")) {
    const pieces = splitAtClientTags(text);
    // Only trailing reminders are the client's: further up, one is part of what the tool read.
    const trailing = pieces.splice(pieces.findLastIndex((piece) => !isWrapped(piece)) + 1);
    queued.push(...trailing.map(clientText));
    text = pieces.join("\n");
  }
  // What a tool read can start the same way, but only the client can mark it as an error.
  const wordsAt = error ? REJECTION_REASON.exec(text)?.[0].length : undefined;
  return [
    { kind: "result", id, text: text.slice(0, wordsAt), error, running },
    ...(wordsAt === undefined ? [] : [human(text.slice(wordsAt))]),
    ...queued,
  ];
}

/**
 * The kind of setting that a later system or developer message changes: its tag or its label.
 * Those with neither are one kind, so that a note on every turn cannot pin them all.
 */
export function settingKind(text: string): string {
  const name = /^\s*(?:<([\w -]{1,60})|#* ?([\p{L} ]{1,40}):)/u.exec(text);
  return `setting ${name?.[1] ?? name?.[2] ?? ""}`;
}

/** Claude Code wraps what the user pasted. */
function isPaste(text: string): boolean {
  return text.trimStart().startsWith("<pasted_content");
}

function between(text: string, tag: string): string {
  return text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0]?.trim() ?? "";
}

function splitAtClientTags(text: string): string[] {
  const pieces = [];
  let done = 0;
  for (const { 1: tag, index } of text.matchAll(CLIENT_TAG)) {
    if (index < done) continue;
    const closing = text.indexOf(`</${tag}>`, index);
    if (closing < 0) break;
    const end = closing + `</${tag}>`.length;
    // In the middle of a line the user is writing about the tag.
    if (index > done && text[index - 1] !== "\n" && end < text.trimEnd().length) continue;
    pieces.push(text.slice(done, index), text.slice(index, end));
    done = end;
  }
  if (done === 0) return [text];
  return [...pieces, text.slice(done)].map((piece) => piece.trim()).filter(Boolean);
}

/** Whether the text is nothing but one or more `<tag>…</tag>` elements. */
function isWrapped(text: string): boolean {
  const end = text.trimEnd().length;
  let at = 0;
  do {
    OPENING_TAG.lastIndex = at;
    const tag = OPENING_TAG.exec(text)?.[1];
    const closing = tag === undefined ? -1 : text.indexOf(`</${tag}`, at);
    at = closing < 0 ? 0 : text.indexOf(">", closing) + 1;
  } while (at > 0 && at < end);
  return at > 0;
}
