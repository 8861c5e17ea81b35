import { type Network, networkIn } from "../proxy/network.ts";
import type { Launch } from "./agent.ts";
import { readEnvFiles } from "./env_files.ts";

/** Codex's network. The `.env` in its home beats the environment, but cannot set a `CODEX_` name. */
export function codexNetwork({ env, cwd }: Launch, envFile: string): Network {
  const fromFile = Object.entries(readEnvFiles([envFile])[0]?.variables ?? {})
    .filter(([name]) => !/^CODEX_/i.test(name));
  return networkIn({ ...env, ...Object.fromEntries(fromFile) }, cwd);
}
