import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const copilot: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@github/copilot", version: "1.0.102" },
};
