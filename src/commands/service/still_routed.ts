// Agents that the user pointed at a service by hand, and that will wait for it once it is gone.

import { dirname, join } from "node:path";
import { claudeSettingsPath } from "../../agents/claude_code/launch.ts";
import { codexConfigPath } from "../../agents/codex/launch.ts";
import { namesIn, readIfExists } from "../../base/system/paths.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { pointsAt, withoutCredentials } from "../../core/upstreams/addresses.ts";
import { platformAt } from "../../core/upstreams/providers.ts";
import type { Installation } from "./instance.ts";

/** A note for each line of an agent's settings that points at the installation. */
export function stillRouted({ origin, upstreams }: Installation): string[] {
  const env = Deno.env.toObject();
  const notes = (agent: string, provider: Provider, path: string) =>
    linesPointingAt(origin, path).map(({ number, setting, url }) => {
      const own = upstreams[platformAt(new URL(url).pathname) ?? provider];
      const remedy = own
        ? `Put back your own address; cliff sent its requests to ${withoutCredentials(own)}.`
        : "Remove that setting.";
      return `${agent} will not work while ${setting} in ${path}, line ${number}, ` +
        `points at ${origin}. ${remedy}`;
    });
  const codexFolder = dirname(codexConfigPath(env));
  const codexFiles = namesIn(codexFolder).filter((name) => /(?:^|\.)config\.toml$/.test(name));
  return [
    ...codexFiles.flatMap((name) => notes("Codex", "openai", join(codexFolder, name))),
    ...notes("Claude Code", "anthropic", claudeSettingsPath(env)),
  ];
}

/** By line and not by a parser, so that it finds a provider that is not selected, in a broken file. */
function linesPointingAt(origin: string, path: string) {
  let text;
  try {
    text = readIfExists(path) ?? "";
  } catch {
    return [];
  }
  return text.split("\n").flatMap((line, at) => {
    if (/^\s*(?:#|\/\/)/.test(line)) return [];
    return [...line.matchAll(/\b(\w+)["']?\s*[=:]\s*["'](http:[^"']+)/g)]
      .filter(([, , url]) => pointsAt(url, origin))
      .map(([, setting = "", url = ""]) => ({ number: at + 1, setting, url }));
  });
}
