// Each setting's value and source, for `cliff config`.

import { userFilePath } from "./files.ts";
import { chosenIn, type Layer, sourceIn } from "./layers.ts";
import { engineSettings, withDefaults } from "./resolve.ts";
import { fileKey, PRESETS, SETTING_LIST } from "./table.ts";
import { masked } from "./values.ts";

/** One setting, as the file would spell it. */
export interface Listed {
  key: string;
  /** Null where the default is not one value. */
  value: unknown;
  /** The value for people. */
  text: string;
  source: string;
}

/** Every setting, then each model's own. No credential is among them. */
export function listSettings(layers: readonly Layer[]): Listed[] {
  const chosen = withDefaults(chosenIn(layers));
  const settings = { ...chosen, timing: engineSettings(chosen).timing };
  const preset = settings.preset ? PRESETS[settings.preset] : {};
  const general = SETTING_LIST.map(([key, setting]) => {
    const source = sourceIn(layers, key) ??
      (key in preset ? `preset ${settings.preset}` : "default");
    const found = settings[key];
    // A key is its flag's name, so `drop-thinking` is true when thinking is not kept.
    const value = typeof found === "boolean" ? found !== setting.default : found;
    const row = listed(fileKey(key), value, source);
    const isInWords = source === "default" && key !== "timing";
    return { ...row, text: isInWords && setting.defaultHelp || row.text };
  });
  const file = userFilePath();
  const byModel = settings.models.flatMap(({ pattern, values: { prices = {}, ...rest } }) =>
    [
      ...Object.entries(rest),
      ...Object.entries(prices).map(([kind, price]) => [`prices.${kind}`, price]),
    ].map(([key, value]) => listed(`models."${pattern}".${key}`, value, file))
  );
  return [...general, ...byModel];
}

function listed(key: string, found: unknown, source: string): Listed {
  const value = typeof found === "string" && /^https?:/i.test(found) ? masked(found) : found;
  return { key, value: value ?? null, text: String(value ?? "") || "none", source };
}
