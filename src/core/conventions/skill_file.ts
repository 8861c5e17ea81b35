// Codex and pi have no tool for skills: they tell the model to read the skill's file.

import { type Meaning, reference } from "./client.ts";

/**
 * A skill's text. The topic is its path, so that a file of the same name in another folder cannot
 * replace it.
 */
export function skillAt(path: string, details: { text?: string; adds?: boolean } = {}): Meaning {
  const name = path.split(/[/\\]/).at(-2) ?? path;
  return reference(`skill ${path}`, { name: `skill ${name}`, path, ...details });
}

/** What it means to have read `text` from `path`: a skill, or nothing. */
export function skillIfRead(path: string, text: string): Meaning[] {
  if (!/[/\\]SKILL\.md$/.test(path)) return [];
  // Without the front matter it is a later part of the file.
  return [skillAt(path, { adds: !/^---\r?\n\w/m.test(text.slice(0, 500)) })];
}
