import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const claudeCode: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@anthropic-ai/claude-code", version: "2.1.358" },
};
