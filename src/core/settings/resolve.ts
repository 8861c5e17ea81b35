import type { RuleSettings } from "../compaction/settings.ts";
import { Canonical } from "../dialects/canonical.ts";
import type { EngineSettings } from "../engine/conversation.ts";
import { PROVIDER_NAMES, type Upstreams } from "../upstreams/providers.ts";
import { settingsOfModel } from "./models.ts";
import {
  flagName,
  PRESETS,
  SETTING_LIST,
  type SettingKey,
  type Settings,
  upstreamKey,
} from "./table.ts";
import { parseValue } from "./values.ts";

/** The text given for each setting's flag; a bare flag is `true`. */
export type Flags = Partial<Record<SettingKey, string | true>>;

const REACH_BACK_TURNS = 10;

/** The settings that the user chose. A flag beats a variable, and an empty variable is unset. */
export function chosenSettings(flags: Flags, env: Record<string, string>): Partial<Settings> {
  const chosen: Record<string, unknown> = {};
  for (const [key, setting] of SETTING_LIST) {
    const { variable = "", type } = setting;
    const flag = flags[key];
    // A cap's variable is not even read by a command that has no cap, such as `serve`.
    if (setting.group === "cap" && !(key in flags)) continue;
    if (flag === true) chosen[key] = !setting.default;
    else if (flag !== undefined) chosen[key] = parseValue(type, flag, flagName(setting) ?? key);
    else if (env[variable]?.trim()) chosen[key] = parseValue(type, env[variable], variable);
  }
  return chosen;
}

/** Every setting: the user's choice, else the preset's, else the default. */
export function withDefaults(chosen: Partial<Settings>): Settings {
  const defaults = Object.fromEntries(SETTING_LIST.map(([key, setting]) => [key, setting.default]));
  const preset = chosen.preset && PRESETS[chosen.preset];
  return { ...defaults as Omit<Settings, "models">, models: [], ...preset, ...chosen };
}

/** The settings with a model's own threshold and timing in place. */
export function forModel(settings: Settings, model: string): Settings {
  const own = settingsOfModel(settings.models, model);
  const { threshold = settings.threshold, timing = settings.timing } = own;
  const user = settings.withoutProject;
  const withoutProject = user &&
    { ...user, threshold: settingsOfModel(user.models, model).threshold ?? user.threshold };
  return { ...settings, threshold, timing, ...(withoutProject && { withoutProject }) };
}

/** The settings that the rule reads. */
export function ruleSettings(settings: Settings): RuleSettings {
  const carriesNothing =
    settings.carryMaxChars + settings.standingMaxChars + settings.workingSet === 0;
  return {
    keepRecent: settings.keepRecent,
    thoughtMaxChars: settings.thoughtMaxChars,
    thinkingMaxChars: settings.thinkingMaxChars,
    keepThinking: settings.keepThinking,
    resultMaxChars: settings.resultMaxChars,
    cmdMaxChars: settings.cmdMaxChars,
    humanMaxChars: settings.humanMaxChars,
    carryMaxChars: settings.carryMaxChars,
    standingMaxChars: settings.standingMaxChars,
    workingSet: settings.workingSet,
    plain: settings.preset === "paper" && carriesNothing,
    keepResults: settings.keepResults,
    userResults: settings.userResults,
    reachBackTurns: settings.preset === "paper" ? 0 : REACH_BACK_TURNS,
    weighsDenseText: settings.calibrate,
    ...(settings.recall && { markersHaveIds: true }),
  };
}

/** The settings that the engine reads. */
export function engineSettings(settings: Settings): EngineSettings {
  const { threshold, calibrate, strict, shadow, preset } = settings;
  const rule = ruleSettings(settings);
  // Later settings are left out at their defaults, so that the first release's cuts are found. A
  // cut is as good under one timing as under the other.
  const {
    standingMaxChars,
    workingSet,
    plain: _followsFromTheRest,
    markersHaveIds: _isRecall,
    weighsDenseText: _isCalibrate,
    ...first
  } = rule;
  const usual = withDefaults({ preset });
  const later = {
    ...(standingMaxChars !== usual.standingMaxChars && { standingMaxChars }),
    ...(workingSet !== usual.workingSet && { workingSet }),
  };
  const keyWith = (markersHaveIds: boolean) => {
    const recall = markersHaveIds && { markersHaveIds };
    return new Canonical({ ...first, threshold, calibrate, strict, ...later, ...recall }).text;
  };
  const [key, twinKey] = [keyWith(settings.recall), keyWith(!settings.recall)];
  return { rule, ...whenToCut(settings), calibrate, strict, shadow, preset, key, twinKey };
}

/** The engine's settings for each model. */
export function engineSettingsByModel(settings: Settings): (model: string) => EngineSettings {
  const general = engineSettings(settings);
  if (settings.models.length === 0) return () => general;
  // All share one key, so that a conversation keeps its cut when it changes model.
  return (model) => ({ ...general, ...whenToCut(forModel(settings, model)) });
}

function whenToCut(
  settings: Settings,
): Pick<EngineSettings, "threshold" | "withoutProject" | "timing" | "isTimingChosen"> {
  const { threshold, withoutProject, timing, calibrate, strict, preset } = settings;
  const isFixed = threshold !== undefined || strict || !calibrate || preset === "paper";
  return {
    threshold,
    ...(withoutProject && { withoutProject }),
    timing: timing ?? (isFixed ? "size" : "auto"),
    isTimingChosen: timing !== undefined,
  };
}

/** The upstreams that the settings choose. */
export function upstreamsIn(settings: Partial<Settings>): Upstreams {
  const named = PROVIDER_NAMES.map((name) => [name, settings[upstreamKey(name)]]);
  return Object.fromEntries(named.filter(([, url]) => url));
}
