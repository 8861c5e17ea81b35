import { anthropic } from "./anthropic.ts";
import { bedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import { codeAssist, gemini } from "./gemini.ts";
import { responses } from "./responses.ts";
import { vertex } from "./vertex.ts";

/** Every API that cliff compacts. */
export const DIALECTS = { anthropic, chat, responses, gemini, codeAssist, bedrock, vertex };

export type DialectName = keyof typeof DIALECTS;
