// The places where settings are chosen, and how one beats another.

import type { ModelTable } from "./models.ts";
import { chosenSettings, type Flags } from "./resolve.ts";
import { flagName, type SettingKey, SETTINGS, type Settings } from "./table.ts";

/** A value that is not applied, or is allowed but can hardly be meant. */
export interface Doubt {
  text: string;
  cure: string;
}

/** What one place sets. Lists of layers are strongest first. */
export interface Layer {
  values: Partial<Settings>;
  isFile?: true;
  isProject?: true;
  /** Why one of its values was taken out. */
  refusal?: Doubt;
  /** The flag, variable or file that sets a key. */
  sourceOf(key: SettingKey): string;
}

/** The settings that the user chose. */
export interface Chosen extends Partial<Settings> {
  /** The port is the file's: it says where the usual proxy is, and does not single that one out. */
  isPortUsual?: boolean;
}

/** The flags, then the variables. A variable that a flag overrides is not read. */
export function commandLayers(flags: Flags, env: Record<string, string>): Layer[] {
  return [
    { values: chosenSettings(flags, {}), sourceOf: (key) => flagName(SETTINGS[key]) ?? key },
    { values: chosenSettings(flags, env), sourceOf: (key) => SETTINGS[key].variable ?? key },
  ];
}

/** All that the layers choose. */
export function chosenIn(layers: readonly Layer[]): Partial<Settings> {
  let chosen: Partial<Settings> = {};
  for (const { values } of layers.toReversed()) {
    const models = chosen.models?.map((table) => beatenBy(values, table));
    chosen = { ...chosen, ...(models && { models }), ...values };
  }
  return chosen;
}

/** Where a setting was chosen; undefined if it was not. */
export function sourceIn(layers: readonly Layer[], key: SettingKey): string | undefined {
  return layers.find(({ values }) => values[key] !== undefined)?.sourceOf(key);
}

/** A model's table beats the rest of its own file, and yields to a stronger layer. */
function beatenBy(stronger: Partial<Settings>, { pattern, values }: ModelTable): ModelTable {
  const kept = Object.entries(values).filter(([key]) => !(key in stronger));
  return { pattern, values: Object.fromEntries(kept) };
}

/** No system prompt fits below this, and no model's window reaches above that. */
const [FEWEST_TOKENS, MOST_TOKENS] = [1000, 20_000_000];

/** The values that were refused, and the doubtful ones among those in force. */
export function doubtsAbout(layers: readonly Layer[]): Doubt[] {
  const { threshold, models = [] } = chosenIn(layers);
  return [
    ...layers.flatMap(({ refusal }) => refusal ?? []),
    ...doubtAbout("threshold", threshold, sourceIn(layers, "threshold")),
    ...models.flatMap(({ pattern, values }) => [
      ...doubtAbout("threshold", values.threshold, `models."${pattern}"`),
      ...doubtAbout("window", values.window, `models."${pattern}"`),
    ]),
  ];
}

function doubtAbout(name: string, tokens: unknown, source: string | undefined): Doubt[] {
  if (typeof tokens !== "number") return [];
  const subject = `a ${name} of ${tokens} tokens (${source})`;
  if (tokens < FEWEST_TOKENS) {
    return [{ text: `${subject} is less than any request`, cure: `did you mean ${tokens}k?` }];
  }
  if (tokens <= MOST_TOKENS) return [];
  return [{ text: `${subject} is more than any model takes`, cure: "write it as 128k or 1m" }];
}
