import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const pi: Agent = {
  conventions,
  launcher,
  log,
  tested: { package: "@earendil-works/pi-coding-agent", version: "1.10.0" },
};
