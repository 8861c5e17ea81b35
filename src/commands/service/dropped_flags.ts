import { shellWord } from "../../base/system/quote.ts";
import { userFilePath } from "../../core/settings/files.ts";
import { flagName, type Setting, SETTING_LIST } from "../../core/settings/table.ts";
import { masked, url } from "../../core/settings/values.ts";
import type { Installation } from "./instance.ts";

/** `enable` replaces all of the service's flags, so it names those that were not given again. */
export function droppedFlagLines(previous: Installation | undefined, next: Installation): string[] {
  if (!previous) return [];
  const dropped = SETTING_LIST.flatMap(([, setting]) =>
    asGiven(setting, next) ? [] : asGiven(setting, previous) ?? []
  );
  if (dropped.length === 0) return [];
  return [
    `Dropped from the earlier \`enable\`: ${dropped.join(" ")}`,
    `To keep a setting, give it each time or put it in ${userFilePath()}.`,
  ];
}

/** How an installation passes a setting to its process, if it does. */
function asGiven(setting: Setting<unknown>, { command, env }: Installation): string | undefined {
  const { variable = "", type } = setting;
  const shown = (value = "") => shellWord(type === url ? masked(value) : value);
  if (env[variable] !== undefined) return `${variable}=${shown(env[variable])}`;
  const flag = flagName(setting);
  if (!flag || !command.includes(flag)) return undefined;
  const isSwitch = typeof setting.default === "boolean";
  return isSwitch ? flag : `${flag} ${shown(command[command.indexOf(flag) + 1])}`;
}
