// What a request holds just after a cliff, as text for a person to read.

import type { JsonObject } from "../../base/wire/json.ts";
import type { Entry } from "../../core/compaction/entry.ts";
import type { History } from "../../core/compaction/history.ts";
import type { Author, Part } from "../../core/compaction/message.ts";
import type { Dialect } from "../../core/dialects/dialect.ts";
import { asText } from "../../core/engine/contents.ts";
import type { Played } from "./player.ts";
import type { Script } from "./script.ts";

/** One stretch of a request. */
export interface Passage {
  title: string;
  text: string;
}

/** The passages in the order in which they are sent, without the system prompt and the tools. */
export function seenIn(
  { kept, summary, restored }: Played,
  history: History,
  { dialect, sourceOf }: Script,
): Passage[] {
  const textOf = (entries: readonly (Entry | undefined)[]) =>
    entries.map((entry) => readable(dialect, sourceOf(entry).message));
  const passage = (title: string, texts: readonly string[]) => ({
    title,
    text: texts.filter((text) => text !== "").join("\n\n"),
  });
  const originals = restored.flatMap(({ original: { at, source } }) =>
    "text" in source ? [source.text] : textOf([history.entryAt(at)])
  );
  return [
    passage("The task", textOf(history.head)),
    passage("The summary", [
      summary?.text ?? "",
      ...summary?.own.map(({ role, text }) => `[${role}]\n${text}`) ?? [],
    ]),
    passage(
      "Older messages that were kept whole",
      textOf(kept.pinned.map((at) => history.entryAt(at))),
    ),
    passage("The recent turns", textOf(history.entries.slice(kept.tailStart))),
    passage("Older text that those turns refer to", originals),
  ].filter(({ text }) => text !== "");
}

function readable(dialect: Dialect, message: JsonObject): string {
  const { author = "model", parts } = dialect.read(message);
  return parts.flatMap((part) => labelled(part, author) ?? []).join("\n\n");
}

function labelled(part: Part, author: Author): string | undefined {
  switch (part.kind) {
    case "call":
      return `[call to ${part.name}]\n${asText(part.input)}`;
    case "result":
      return `[result]\n${part.text}`;
    case "attachment":
      return `[${part.label}]`;
    case "item":
    case "file":
      return undefined;
    default:
      return part.text
        ? `[${part.kind === "thinking" ? part.kind : author}]\n${part.text}`
        : undefined;
  }
}
