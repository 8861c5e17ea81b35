import { markerId } from "./marker_id.ts";
import type { Attachment, Fate, Note, Part, Prose, Result, Sourced } from "./message.ts";
import type { RuleSettings } from "./settings.ts";
import { ANYWHERE, AT_SENTENCES, clip, length } from "./text.ts";

/** What a summary may show of one part of a message. */
export interface Excerpt extends Pick<Note, "fate" | "role" | "foundIn" | "sealed">, Sourced {
  /** "prose" is capped at the first shrinking step; "human" is never dropped for other text. */
  kind: "human" | "prose" | "fixed";
  label: string;
  text: string;
  /** On a call that asks the user something: the question in full. */
  question?: string;
  /** It is a marker, or has only some of its part's text. */
  isPartial?: boolean;
  /** It is a call that only looks something up or edits files, such a call's result, or a reminder's marker. */
  isChore?: boolean;
  /** What the user attached, if that is what it marks. */
  attachment?: Attachment;
}

const REPORT_MAX_CHARS = 20_000;
const SUBJECT_CHARS = 120;

/** The summary table: what a part becomes. */
export function excerpt(part: Part, settings: RuleSettings): Excerpt | undefined {
  const shown = excerptOf(part, settings);
  if (!shown) return undefined;
  shown.source = part.source;
  const isReminder = part.kind === "note" && !part.fate && shown.isPartial && !settings.userResults;
  if (isReminder || ("isChore" in part && part.isChore)) shown.isChore = true;
  return shown;
}

function excerptOf(part: Part, settings: RuleSettings): Excerpt | undefined {
  switch (part.kind) {
    case "call": {
      const call: Excerpt = { kind: "fixed", label: "call", text: part.signature ?? part.name };
      return part.question ? { ...call, question: part.question } : call;
    }
    case "result":
      return part.restated ? undefined : result(part, settings);
    case "attachment":
      return marked(part);
    case "note":
      return part.text.trim() === "" && !part.sealed ? undefined : note(part, settings);
    case "pointer":
    case "item":
    case "file":
      return undefined;
    default:
      return part.text.trim() === "" ? undefined : prose(part, settings);
  }
}

function marked(attachment: Attachment): Excerpt {
  const { label, path, isUsers } = attachment;
  const text = path ? `from ${path}` : "";
  const marker: Excerpt = { kind: "fixed", label: `${label} omitted`, text };
  return isUsers ? { ...marker, attachment } : { ...marker, isPartial: true };
}

/** The paper cuts a text wherever its cap falls. */
const shortenerFor = ({ plain }: RuleSettings) => plain ? ANYWHERE : AT_SENTENCES;

function prose({ kind, text }: Prose, settings: RuleSettings): Excerpt | undefined {
  const shorten = shortenerFor(settings);
  const showing = (kind: Excerpt["kind"], label: string, shown: string): Excerpt => (
    { kind, label, text: shown, isPartial: shown !== text }
  );
  switch (kind) {
    case "human":
      if (settings.userResults) return output("tool output", text, settings);
      return showing("human", "user", shorten.middle(text, settings.humanMaxChars));
    case "text":
      return showing("prose", "assistant", shorten.end(text, settings.thoughtMaxChars));
    case "thinking":
      if (!settings.keepThinking) return undefined;
      return showing("prose", "thinking", shorten.end(text, settings.thinkingMaxChars));
  }
}

function result(part: Result, settings: RuleSettings): Excerpt {
  const { text, shown = text, error, subject } = part;
  const label = error ? "tool error" : "tool output";
  const isWithheld = shown === "" && text !== "";
  const kept = isWithheld ? omitted(label, length(text)) : output(label, shown, settings);
  if (kept.label === label) return kept;
  const id = settings.markersHaveIds && markerId(part.id);
  const marker = id ? { ...kept, label: `${kept.label}, id ${id}` } : kept;
  if (!subject) return marker;
  return { ...marker, text: `from ${clip(subject, SUBJECT_CHARS).replace(/\s+/g, " ")}` };
}

function note({ text, fate, role, foundIn, sealed }: Note, settings: RuleSettings): Excerpt {
  // A scaffold's user messages are a command's output, whatever they look like.
  if (settings.userResults && !role) return output("tool output", text, settings);
  if (!fate) return output(foundIn ? "tool output" : "client note", text, settings);
  const shown = fate.is === "report" ? shortenerFor(settings).middle(text, REPORT_MAX_CHARS) : text;
  return {
    kind: "prose",
    label: foundIn ? `unverified, in the output of ${foundIn}` : labelOf(fate),
    text: shown,
    isPartial: shown !== text,
    fate,
    // A report is another model's writing, which gains no authority from the message that bore it.
    role: fate.is === "report" ? undefined : role,
    foundIn,
    sealed,
  };
}

function labelOf(fate: Fate): string {
  if (fate.is === "unknown") return "client note";
  if (fate.is === "report") return `report: ${clip(fate.name, SUBJECT_CHARS)}`;
  return fate.name === "plan" ? "plan" : `client note: ${fate.name}`;
}

function output(label: string, text: string, settings: RuleSettings): Excerpt {
  const size = length(text);
  return size <= settings.resultMaxChars ? { kind: "fixed", label, text } : omitted(label, size);
}

function omitted(label: string, size: number): Excerpt {
  return {
    kind: "fixed",
    label: `${label} omitted: ${size} characters`,
    text: "",
    isPartial: true,
  };
}
