import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const qwen: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@qwen-code/qwen-code", version: "0.24.4" },
};
