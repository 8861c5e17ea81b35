// pi turns skills and its own summaries into user messages.

import { argument, type Client, editsSubject } from "./client.ts";

export const pi: Client = {
  wrappers: [],
  notes: [],
  tools: [
    { name: "read", takes: "path", subject: argument("path") },
    { name: /edit|write/, takes: "path", subject: argument("path"), called: editsSubject },
  ],
};
