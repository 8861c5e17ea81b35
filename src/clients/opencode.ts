// opencode appends its notes to the user's messages and to the results of its tools.

import {
  argument,
  type Client,
  directive,
  editsSubject,
  reference,
  setsPlan,
  words,
} from "./client.ts";

export const opencode: Client = {
  wrappers: ["system-reminder"],
  notes: [
    {
      opens: /^Instructions from: ([^\n]{1,500})/,
      means: ([, path]) => directive(`rules ${path}`, { path }),
    },
  ],
  tools: [
    { name: "read", takes: "filePath", framed: true, subject: argument("filePath") },
    { name: /edit|write/, takes: "filePath", subject: argument("filePath"), called: editsSubject },
    { name: "bash", subject: argument("command") },
    {
      name: "skill",
      subject: argument("name"),
      answered: (_text, name) => reference(`skill ${name}`),
    },
    { name: "todowrite", called: setsPlan },
    { name: "question", asks: true, answered: (text) => words(text) },
  ],
  rejection: /^The user rejected permission[^\n]{0,200}?with the following feedback:\s*/,
};
