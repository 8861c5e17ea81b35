// Cline and its forks, Roo Code and Kilo Code.

import { type Client, PASSING } from "./client.ts";

export const cline: Client = {
  wrappers: ["environment_details"],
  notes: [{ opens: /^<environment_details>/, means: PASSING }],
  tools: [],
};
