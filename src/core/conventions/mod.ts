import { conventions as claudeCode } from "../../agents/claude_code/conventions.ts";
import { conventions as cline } from "../../agents/cline/conventions.ts";
import { conventions as codex } from "../../agents/codex/conventions.ts";
import { conventions as gemini } from "../../agents/gemini/conventions.ts";
import { conventions as opencode } from "../../agents/opencode/conventions.ts";
import { conventions as pi } from "../../agents/pi/conventions.ts";
import { conventions as qwen } from "../../agents/qwen/conventions.ts";
import type { Client } from "./client.ts";

/** Every agent whose conventions cliff knows. */
export const CLIENTS: readonly Client[] = [claudeCode, codex, opencode, pi, gemini, qwen, cline];
