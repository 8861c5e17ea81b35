import { claudeCode } from "./claude_code.ts";
import type { Client } from "./client.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { qwen } from "./qwen.ts";

/** Every agent whose conventions cliff knows. */
export const CLIENTS: readonly Client[] = [claudeCode, codex, opencode, pi, gemini, qwen, cline];
