import type { Agent } from "../agent.ts";
import { conventions } from "./conventions.ts";

export const cline: Agent = { conventions };
