import type { Conventions } from "../core/conventions/contract.ts";
import type { Agent } from "./agent.ts";
import { claudeCode } from "./claude_code/mod.ts";
import { cline } from "./cline/mod.ts";
import { codex } from "./codex/mod.ts";
import { copilot } from "./copilot/mod.ts";
import { gemini } from "./gemini/mod.ts";
import { opencode } from "./opencode/mod.ts";
import { pi } from "./pi/mod.ts";
import { qwen } from "./qwen/mod.ts";
import type { Launcher } from "./shared/launcher.ts";

/** Every agent that cliff knows. */
export const AGENTS: readonly Agent[] = [
  claudeCode,
  codex,
  opencode,
  pi,
  gemini,
  qwen,
  cline,
  copilot,
];

/** What a proxy is given of them. */
export const CONVENTIONS: readonly Conventions[] = AGENTS.map(({ conventions }) => conventions);

/** Those that need more than the SDKs' base-URL variables to come to the proxy. */
export const LAUNCHERS: readonly Launcher[] = AGENTS.flatMap(({ launcher }) => launcher ?? []);
