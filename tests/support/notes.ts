// Puts a client's note into a conversation the way that a real client of each API does.

import { blocks } from "./rules.ts";

export const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

/** As a system or developer message. Anthropic's share one, as Claude Code's do. */
export function notify(talk, text) {
  const last = talk.messages.at(-1);
  if (talk.api !== "anthropic") return talk.push({ role: "developer", content: text });
  if (last.role !== "system") return talk.push({ role: "system", content: text });
  talk.messages[talk.messages.length - 1] = { ...last, content: `${last.content}\n\n${text}` };
  return talk;
}

export const skillText = (name, body) =>
  `Base directory for this skill: /skills/${name}\n\n${body}`;

/** The model loads a skill, and the client answers with `text`. */
export function loadSkill(talk, name, text) {
  const call = { name: "Skill", input: { skill: name }, result: `Launching skill: ${name}` };
  return talk.step({ calls: [call] }).say(text);
}

/** All the text of the messages with one of these roles, in order. */
export const textIn = (messages, ...roles) =>
  messages.filter(({ role }) => roles.length === 0 || roles.includes(role))
    .flatMap(({ content, output }) => blocks(content ?? output))
    .flatMap((block) => [block.text, ...blocks(block.content).map(({ text }) => text)])
    .filter(Boolean).join("\n");

export const timesIn = (text, part) => text.split(part).length - 1;
