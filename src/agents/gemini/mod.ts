import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const gemini: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@google/gemini-cli", version: "0.72.0" },
};
