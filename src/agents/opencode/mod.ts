import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const opencode: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "opencode-ai", version: "1.19.5" },
};
