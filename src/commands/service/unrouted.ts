import { existsSync } from "node:fs";
import { cloudIn } from "../../agents/claude_code/clouds.ts";
import {
  baseUrlIn,
  claudeSettingsPath,
  variablesInSettings,
} from "../../agents/claude_code/launch.ts";
import { codexConfig, codexConfigPath, providerAddress } from "../../agents/codex/launch.ts";
import { readConfig } from "../../agents/shared/config_files.ts";
import { causeOf } from "../../base/system/errors.ts";
import { onPath } from "../../base/system/program.ts";
import { shellWord } from "../../base/system/quote.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { pointsAt, withoutCredentials } from "../../core/upstreams/addresses.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { type Installation, Instance } from "./instance.ts";
import { shellWithout } from "./platform_plan.ts";
import { type PlatformUse, platformUses } from "./platform_uses.ts";

/** For each installed agent that ignores the shell's variables, the lines that would route it. */
export async function unroutedAgents(installation: Installation): Promise<string[]> {
  const notes = ["claude", "codex", "gemini"].map((agent) => howToRoute(agent, installation));
  const pi = onPath("pi").length > 0 && "pi is not routed: start it with `cliff run -- pi`.";
  return [...await Promise.all(notes.map((note) => note.catch(causeOf))), pi || ""].filter(Boolean);
}

/** The edit that would route one agent through the service; empty if none would, or none is needed. */
export async function howToRoute(agent: string, installation: Installation): Promise<string> {
  const uses = await platformUses(shellWithout(installation));
  const use = uses.find((use) => use.agent === agent);
  if (use) return await platformNote(use, installation);
  if (agent === "claude") return await claudeNote(installation);
  if (agent === "gemini" && onPath(agent).length > 0) {
    return "Gemini CLI is not routed: its settings select no login that a variable can route. " +
      "Start it with `cliff run -- gemini`.";
  }
  return agent === "codex" ? await codexNote(installation) : "";
}

async function platformNote(
  { agent, platform, variable, obstacle }: PlatformUse,
  { variables }: Installation,
): Promise<string> {
  if (!obstacle && variables.some(({ name }) => name === variable)) return "";
  const settings = agent === "claude" ? await variablesInSettings(Deno.env.toObject()) : {};
  if (isService(settings[variable] ?? "")) return "";
  const name = agent === "claude" ? "Claude Code" : "Gemini CLI";
  const reason = obstacle ?? "the service has no upstream for it";
  return `${name} on ${PROVIDERS[platform].title} is not routed: ${reason}. ` +
    `Start it with \`cliff run -- ${agent}\`.`;
}

async function claudeNote(installation: Installation): Promise<string> {
  const env = Deno.env.toObject();
  const cloud = cloudIn({ ...env, ...await variablesInSettings(env) });
  if (cloud) return `Claude Code is not routed: ${cloud.variable} sends it around cliff.`;
  const path = claudeSettingsPath(env);
  const own = baseUrlIn(await readConfig(path));
  if (!own || isService(own)) return "";
  const { origin, first } = proxyFor("claude", 1, "anthropic", own, installation);
  return `Claude Code is not routed: its own settings set a base URL. ${first} this in ${path}:\n` +
    `    "env": { "ANTHROPIC_BASE_URL": "${origin}" }`;
}

async function codexNote(installation: Installation): Promise<string> {
  const env = Deno.env.toObject();
  const path = codexConfigPath(env);
  if (onPath("codex").length === 0 && !existsSync(path)) return "";
  const { key, url } = providerAddress(await codexConfig(env, []));
  if (url && isService(url)) return "";
  const { origin, first } = proxyFor("codex", 2, "openai", url, installation);
  const [name, ...table] = key.split(".").reverse();
  const where = table.length > 0 ? `under [${table.reverse().join(".")}] in` : "at the top of";
  return `Codex is not routed: it ignores OPENAI_BASE_URL. ${first} this ${where} ${path}:\n` +
    `    ${name} = "${origin}/v1"`;
}

function isService(url: string): boolean {
  return Instance.all().some((instance) => pointsAt(url, instance.installation()?.origin ?? ""));
}

/** This proxy if it leads to the agent's provider; else a named one, so that no key goes astray. */
function proxyFor(
  agent: string,
  portOffset: number,
  provider: Provider,
  own: string | undefined,
  { origin, upstreams }: Installation,
) {
  if (own === upstreams[provider]) return { origin, first: "To route it, put" };
  const other = new URL(origin);
  other.port = String(Number(other.port) + portOffset);
  const enable = `cliff enable --name ${agent} --port ${other.port}`;
  // With the variables empty, the new proxy has no base URL to adopt.
  const command = own
    ? `${enable} --${provider}-upstream ${shellWord(withoutCredentials(own))}`
    : `OPENAI_BASE_URL= OPENAI_API_BASE= ${enable}`;
  return { origin: other.origin, first: `To route it, run\n    ${command}\n  and put` };
}
