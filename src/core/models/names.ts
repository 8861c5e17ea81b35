// What a model's name says: how its maker spells it, its family and its version.

const GATEWAY_PREFIX = /^.*\//;
const BEDROCK_PREFIX = /^([a-z-]{2,6}\.)?(anthropic|openai)\./;
const BEDROCK_REVISION = /(-v\d+(:\w+)*|-\d+:\d+)$/;
const VERTEX_REVISION = /@.*$/;
const WINDOW_SUFFIX = /\[\d+[km]\]$/;
const DATE_SUFFIX = /-(20\d{6}|20\d\d-\d\d-\d\d|latest)$/;
const VERSION_PART = /^\d{1,2}(\.\d{1,2})?$/;

/**
 * The name without what clouds, gateways and clients add, and without a date:
 * `us.anthropic.claude-sonnet-4-5-20250929-v1:0` is `claude-sonnet-4-5`.
 */
export function plainName(model: string): string {
  let name = model.toLowerCase().replace(WINDOW_SUFFIX, "").replace(GATEWAY_PREFIX, "");
  if (BEDROCK_PREFIX.test(name)) {
    name = name.replace(BEDROCK_PREFIX, "").replace(BEDROCK_REVISION, "");
  }
  name = name.replace(VERTEX_REVISION, "").replace(DATE_SUFFIX, "");
  // Gateways write Claude's versions with a dot, and Anthropic with a dash.
  return name.startsWith("claude-") ? name.replaceAll(".", "-") : name;
}

/** Whether the name asks for a larger window than the client's usual one, as `…[1m]` does. */
export function asksForAWindow(model: string): boolean {
  return WINDOW_SUFFIX.test(model.toLowerCase());
}

/** A model's place among its maker's. */
export interface Lineage {
  family: string;
  /** Larger is newer. */
  version: number;
}

/** `gpt-6.3-astra` is version 6.3 of `gpt-astra`. A name with no version has no family. */
export function lineageOf(model: string): Lineage | undefined {
  const parts = plainName(model).split("-");
  const numbers = parts.filter((part) => VERSION_PART.test(part));
  if (numbers.length === 0) return undefined;
  const [major = 0, minor = 0] = numbers.flatMap((part) => part.split(".")).map(Number);
  const family = parts.filter((part) => !VERSION_PART.test(part)).join("-");
  return { family, version: major * 100 + minor };
}
