import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const cline: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "cline", version: "3.0.76" },
};
