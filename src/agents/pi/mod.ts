import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";
import { launcher } from "./launch.ts";
import { log } from "./log.ts";

export const pi: Agent = { conventions, launcher, log };
