import { anthropic } from "./anthropic.ts";
import type { Dialect } from "./dialect.ts";

const MODEL_IN_PATH = /\/models\/([^/:]+):/;

/**
 * Anthropic Messages on Vertex, where the path names the model. A refusal may be in Google's shape
 * or in Anthropic's; its clients show either.
 */
export const vertex: Dialect = {
  ...anthropic,
  // `count-tokens` stands where a model does, and its body must arrive as it was written.
  paths: /\/publishers\/anthropic\/models\/(?!count-tokens:)[^/:]+:(?:streamR|r)awPredict$/,
  upstreamPath: undefined,
  modelOf: (_fields, path) => MODEL_IN_PATH.exec(path)?.[1]?.replaceAll("%40", "@") ?? "",
};
