import type { Part, Prose, Result } from "./message.ts";
import type { RuleSettings } from "./settings.ts";
import { clip, clipMiddle, length } from "./text.ts";
import { asksTheUser, planOf, signature } from "./tools.ts";

/** What a summary may show of one part of a message. */
export interface Excerpt {
  /** "prose" is capped at the first shrinking step; "human" is never dropped for other text. */
  kind: "human" | "prose" | "fixed";
  label: string;
  text: string;
  /** The whole plan, on a call that sets one. */
  plan?: string;
}

const KEPT_RESULT_MAX_CHARS = 20_000;

/** The summary table: what a part becomes. `tool` names the call that a result answers. */
export function excerpt(part: Part, tool: string, settings: RuleSettings): Excerpt | undefined {
  switch (part.kind) {
    case "call": {
      const text = signature(part, settings.cmdMaxChars);
      return { kind: "fixed", label: "call", text, plan: planOf(part) };
    }
    case "result":
      return result(part, tool, settings);
    case "attachment":
      return { kind: "fixed", label: `${part.label} omitted`, text: "" };
    default:
      return part.text.trim() === "" ? undefined : prose(part, settings);
  }
}

function prose({ kind, text }: Prose, settings: RuleSettings): Excerpt | undefined {
  switch (kind) {
    case "human":
      return settings.userResults ? output("tool output", text, settings) : human(text, settings);
    case "injected":
      return output(settings.userResults ? "tool output" : "client note", text, settings);
    case "text":
      return { kind: "prose", label: "assistant", text: clip(text, settings.thoughtMaxChars) };
    case "thinking":
      if (!settings.keepThinking) return undefined;
      return { kind: "prose", label: "thinking", text: clip(text, settings.thinkingMaxChars) };
  }
}

function result({ text, error }: Result, tool: string, settings: RuleSettings): Excerpt {
  const label = error ? "tool error" : "tool output";
  if (asksTheUser(tool) && text !== "" && !error) return human(text, settings);
  if (settings.keepResults.includes(tool) && length(text) > settings.resultMaxChars) {
    return { kind: "prose", label, text: clipMiddle(text, KEPT_RESULT_MAX_CHARS) };
  }
  return output(label, text, settings);
}

function human(text: string, settings: RuleSettings): Excerpt {
  return { kind: "human", label: "user", text: clipMiddle(text, settings.humanMaxChars) };
}

function output(label: string, text: string, settings: RuleSettings): Excerpt {
  const size = length(text);
  return size <= settings.resultMaxChars
    ? { kind: "fixed", label, text }
    : { kind: "fixed", label: `${label} omitted: ${size} characters`, text: "" };
}
