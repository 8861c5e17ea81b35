// Every setting: its flag, its variable, its default and its help.

import { DEFAULT_STANDING_CHARS, DEFAULT_WORKING_SET } from "../compaction/settings.ts";
import { IN_MEMORY } from "../store/database.ts";
import { PROVIDER_NAMES, type ProviderName, PROVIDERS, slugOf } from "../upstreams/providers.ts";
import type { ModelSettings, ModelTable } from "./models.ts";
import * as values from "./values.ts";

/**
 * "rule" settings change what is sent; "listen" ones apply only to a proxy on a fixed port, and
 * "run" ones only to the agent that `cliff run` starts. A "cap" is for a command that has an end.
 */
export type Group = "rule" | "proxy" | "listen" | "run" | "cap";

export interface Setting<T> {
  group: Group;
  /** With a `<placeholder>` if it takes a value. A bare flag sets the opposite of the default. */
  flag?: string;
  variable?: string;
  type: values.ValueType<T>;
  default: T;
  /** The default in words, where the value alone would not say it. */
  defaultHelp?: string;
  help: string;
}

function setting<T, D extends T | undefined>(
  group: Group,
  flag: string | undefined,
  variable: string | undefined,
  type: values.ValueType<T>,
  fallback: D,
  help: string,
  defaultHelp?: string,
): Setting<T | (D & undefined)> {
  return { group, flag, variable, type, default: fallback as T, help, defaultHelp };
}

const { boolean, count, host, names, oneOf, path, port, size, url } = values;
const storePath: values.ValueType<string> = {
  expected: `a file's path or ${IN_MEMORY}`,
  parse: (text) => text === IN_MEMORY ? text : path.parse(text),
};

/** The key of the setting that names a provider's upstream. */
export function upstreamKey<Name extends ProviderName>(name: Name): `${Name}Upstream` {
  return `${name}Upstream`;
}

function upstreamSetting(name: ProviderName): Setting<string | undefined> {
  const { title, requests = `${title} requests`, address, locate } = PROVIDERS[name];
  const flag = `${slugOf(name)}-upstream`;
  const variable = `CLIFF_${flag.replaceAll("-", "_").toUpperCase()}`;
  const usual = address ?? locate?.help ?? "the agent's own";
  return setting(
    "proxy",
    `--${flag} <url>`,
    variable,
    url,
    undefined,
    `where ${requests} go`,
    usual,
  );
}

const UPSTREAM_SETTINGS = Object.fromEntries(
  PROVIDER_NAMES.map((name) => [upstreamKey(name), upstreamSetting(name)]),
) as Record<`${ProviderName}Upstream`, Setting<string | undefined>>;

// deno-fmt-ignore
export const SETTINGS = {
  threshold: setting("rule", "--threshold <tokens>", "CLIFF_THRESHOLD_TOKENS", values.threshold, undefined,
    "the size at which a cliff must come, such as 128k, or 50% of the model's window; setting it turns automatic timing off, unless you add --timing auto",
    "200k, or 150k for a window of 200k"),
  timing: setting("rule", "--timing <policy>", "CLIFF_TIMING", oneOf("auto", "size"), undefined,
    "auto makes a cliff before the threshold when that saves money; size waits for the threshold",
    "auto, but size with --threshold, --strict, --no-calibrate or --preset paper"),
  workingSet: setting("rule", "--working-set <tokens>", "CLIFF_WORKING_SET", count(), DEFAULT_WORKING_SET,
    "tokens of the files being worked on that a summary keeps; 0 keeps none"),
  keepRecent: setting("rule", "--keep-recent <turns>", "CLIFF_KEEP_RECENT", count(), 3,
    "recent turns that a cliff keeps whole; 0 acts as 1"),
  thoughtMaxChars: setting("rule", "--thought-max-chars <n>", "CLIFF_THOUGHT_MAX_CHARS", count(), 0,
    "characters of each of the model's texts that a summary keeps; 0 keeps all"),
  thinkingMaxChars: setting("rule", "--thinking-max-chars <n>", "CLIFF_THINKING_MAX_CHARS", count(), 0,
    "characters of each piece of thinking that a summary keeps; 0 keeps all"),
  keepThinking: setting("rule", "--drop-thinking", "CLIFF_KEEP_THINKING", boolean, true,
    "leave thinking out of summaries"),
  resultMaxChars: setting("rule", "--result-max-chars <n>", "CLIFF_RESULT_MAX_CHARS", count(), 500,
    "the longest tool result that a summary keeps, in characters; 0 keeps only those of --keep-results"),
  cmdMaxChars: setting("rule", "--cmd-max-chars <n>", "CLIFF_CMD_MAX_CHARS", count(), 150,
    "characters of a tool call's arguments that a summary keeps; 0 keeps all"),
  humanMaxChars: setting("rule", "--human-max-chars <n>", "CLIFF_HUMAN_MAX_CHARS", count(), 20_000,
    "characters of each of your messages that a summary keeps; 0 keeps all"),
  carryMaxChars: setting("rule", "--carry-max-chars <n>", "CLIFF_CARRY_MAX_CHARS", count(), 24_000,
    "characters of your earlier messages that pass from one summary to the next; with 0, no messages or replies do"),
  standingMaxChars: setting("rule", "--standing-max-chars <n>", "CLIFF_STANDING_MAX_CHARS", count(), DEFAULT_STANDING_CHARS,
    "characters of standing state (rules, mode, skills, plan) that a cliff keeps; 0 keeps none"),
  keepResults: setting("rule", "--keep-results <tools>", "CLIFF_KEEP_RESULTS", names, ["Agent", "Task", "task"],
    "tools whose results a summary keeps, because they cannot be fetched again"),
  userResults: setting("rule", "--user-results", "CLIFF_USER_RESULTS", boolean, false,
    "treat user messages after the task as tool results, for an agent with no tool calls"),
  calibrate: setting("rule", "--no-calibrate", "CLIFF_CALIBRATE", boolean, true,
    "count four characters as a token, and ignore the provider's own counts"),
  preset: setting("rule", "--preset <name>", "CLIFF_PRESET", oneOf("paper"), undefined,
    "paper follows the paper's Algorithm 1, which keeps nothing from one summary to the next"),
  strict: setting("rule", "--strict", "CLIFF_STRICT", boolean, false,
    "refuse a request that cannot be brought under the threshold"),
  shadow: setting("proxy", "--shadow", "CLIFF_SHADOW", boolean, false,
    "shadow mode: measure what cliff would save, but send every request unchanged"),
  ...UPSTREAM_SETTINGS,
  store: setting("proxy", "--store <file>", "CLIFF_STORE", storePath, undefined,
    `the file that records cliffs and usage, or ${IN_MEMORY}`, "~/.local/state/cliff/store.db"),
  storeMaxEntries: setting("proxy", undefined, "CLIFF_STORE_MAX_ENTRIES", count(1), 4096,
    "cliffs that the store remembers; the least recently used go first"),
  storeMaxBytes: setting("proxy", undefined, "CLIFF_STORE_MAX_BYTES", size, 256 * 2 ** 20,
    "memory for recent requests", "256MiB"),
  maxBody: setting("proxy", "--max-body <size>", "CLIFF_MAX_BODY", size, 256 * 2 ** 20,
    "the largest request that is accepted, once decompressed", "256MiB"),
  allowHosts: setting("proxy", "--allow-host <names>", "CLIFF_ALLOW_HOSTS", names, [],
    "other names by which clients may reach the proxy, such as host.docker.internal"),
  debugDir: setting("proxy", "--debug-dir <folder>", "CLIFF_DEBUG_DIR", path, undefined,
    "write each request's messages, in and out, to this folder"),
  verbose: setting("proxy", "-v, --verbose", undefined, boolean, false,
    "log every request, with its timing"),
  recall: setting("run", "--recall", undefined, boolean, false,
    "give Claude Code and Codex a tool that fetches dropped output"),
  statusLine: setting("run", "--no-status-line", undefined, boolean, true,
    "add nothing to Claude Code's status line"),
  maxCost: setting("cap", "--max-cost <dollars>", "CLIFF_MAX_COST", values.dollars, undefined,
    "send no more model requests once they have cost this much, and exit 3"),
  maxRequests: setting("cap", "--max-requests <n>", "CLIFF_MAX_REQUESTS", count(1), undefined,
    "send no more model requests than this, and exit 3"),
  host: setting("listen", "--host <address>", "CLIFF_HOST", host, "127.0.0.1",
    "address to listen on; the proxy has no authentication"),
  port: setting("listen", "--port <port>", "CLIFF_PORT", port, 8257,
    "port to listen on"),
};

export type SettingKey = keyof typeof SETTINGS;
/** The value of every setting, and those that only some models have. */
export type Settings =
  & { [Key in SettingKey]: (typeof SETTINGS)[Key]["default"] }
  & { models: readonly ModelTable[] }
  & { withoutProject?: { threshold: ModelSettings["threshold"]; models: readonly ModelTable[] } };

/** What `--preset` changes. */
export const PRESETS: Record<NonNullable<Settings["preset"]>, Partial<Settings>> = {
  paper: {
    thoughtMaxChars: 300,
    thinkingMaxChars: 300,
    carryMaxChars: 0,
    standingMaxChars: 0,
    workingSet: 0,
    keepResults: [],
  },
};

/** The table as a list. */
export const SETTING_LIST = Object.entries(SETTINGS) as [SettingKey, Setting<unknown>][];

/** A setting's key in a file: its flag's name, or the name that a flag would have. */
export function fileKey(key: SettingKey): string {
  return flagName(SETTINGS[key])?.slice(2) ?? key.replace(/[A-Z]/g, "-$&").toLowerCase();
}

/** A setting's long flag, without its placeholder. */
export function flagName({ flag }: Setting<unknown>): string | undefined {
  return flag?.match(/--[\w-]+/)?.[0];
}

/** A setting's variable. A switch's comes with the value that does what its flag does. */
export function variableFor({ variable, default: usual }: Setting<unknown>): string | undefined {
  return variable && typeof usual === "boolean" ? `${variable}=${Number(!usual)}` : variable;
}

/** A setting's default as its help gives it, or nothing if it has none. */
export function defaultInWords(setting: Setting<unknown>): string {
  return setting.defaultHelp ?? String(setting.default ?? "");
}
