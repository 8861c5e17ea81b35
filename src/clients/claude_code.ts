// Claude Code: what it injects, and what its tools mean.

import {
  argument,
  type Client,
  directive,
  editsSubject,
  herald,
  inside,
  original,
  PASSING,
  pointer,
  reference,
  report,
  setsPlan,
  words,
} from "./client.ts";

export const claudeCode: Client = {
  wrappers: ["system-reminder", "task-notification", "ide_opened_file", "ide_selection"],
  rejection:
    /^(?:The user doesn't want to|Permission (?:for|to) [^\n]{0,200} denied)[^]{0,400}?the user said:\s*/,
  notes: [
    { opens: /^Plan mode is active\./, means: directive("plan mode") },
    { opens: /^## Exited Plan Mode/, means: directive("plan mode") },
    {
      opens: /^Contents of ([^\n]{1,500}?)(?: \([^\n]{0,200}\))?:\n/,
      means: ([, path = ""]) => directive(`rules ${path}`, { path }),
    },
    {
      opens: /^Base directory for this skill: ([^\n]{1,500})/,
      also: "block",
      means: ([, path = ""]) => reference(`skill ${path}`, { path }),
    },
    {
      opens: /^Skill \/(\S{1,200}) is already loaded above/,
      also: "block",
      means: ([, name]) => pointer(`skill ${name}`),
    },
    {
      opens: /^(?:\[SYSTEM NOTIFICATION|<task-notification>)/,
      closes: /<\/task-notification>/,
      means: (_match, text) => report("subagent", inside(text, "result")),
    },
    {
      opens: /^<command-(?:name|message)>/,
      also: "block",
      means: (_match, text) =>
        words(`${inside(text, "command-name")} ${inside(text, "command-args")}`),
    },
    { opens: /^\[Request interrupted by user/, also: "block", means: PASSING },
  ],
  tools: [
    {
      name: "Read",
      framed: true,
      subject: argument("file_path"),
      answered: (text, path) => (text.startsWith("Wasted call") ? pointer : original)(path),
    },
    { name: /Edit|Write/, subject: argument("file_path"), called: editsSubject },
    { name: "Bash", subject: argument("command") },
    { name: "TodoWrite", called: setsPlan },
    { name: "AskUserQuestion", asks: true, answered: words },
    { name: "ExitPlanMode", answered: () => directive("approved plan") },
    {
      name: "Skill",
      subject: argument("skill"),
      answered: (_text, name) => herald(reference(`skill ${name}`)),
    },
  ],
};
