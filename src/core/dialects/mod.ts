import { anthropic } from "./anthropic.ts";
import { bedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import type { Dialect } from "./dialect.ts";
import { codeAssist, gemini } from "./gemini.ts";
import { responses } from "./responses.ts";

/** Every API that cliff compacts. */
export const DIALECTS: readonly Dialect[] = [
  anthropic,
  chat,
  responses,
  gemini,
  codeAssist,
  bedrock,
];
