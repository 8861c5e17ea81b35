import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const codex: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@openai/codex", version: "0.177.3" },
};
