// Codex sends its state as differences from a baseline, each as a text block of its own.

import {
  argument,
  type Client,
  directive,
  inside,
  PASSING,
  reference,
  report,
  setsPlan,
  words,
} from "./client.ts";

export const codex: Client = {
  wrappers: [],
  notes: [
    { opens: /^# AGENTS\.md instructions/, also: "block", means: directive("AGENTS.md") },
    {
      opens: /^<environment_context>/,
      also: "block",
      means: directive("environment", { adds: true }),
    },
    {
      opens: /^<skill>/,
      also: "block",
      means: (_match, text) => reference(`skill ${inside(text, "name")}`),
    },
    { opens: /^<subagent_notification>/, also: "block", means: report("subagent") },
    {
      opens: /^<send_user_message_question_reply>/,
      also: "block",
      means: (_match, text) => words(text),
    },
    { opens: /^<turn_aborted>/, also: "block", means: PASSING },
    { opens: /^<permissions instructions>/, means: directive("permissions") },
    { opens: /^<collaboration_mode>/, means: directive("mode") },
    { opens: /^<tools>/, means: reference("tools", { adds: true }) },
  ],
  tools: [
    { name: "update_plan", called: setsPlan },
    { name: "request_user_input", asks: true, answered: (text) => words(text) },
    { name: "exec_command", subject: argument("cmd") },
  ],
};
