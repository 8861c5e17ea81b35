import { qwenDefault, qwenSources } from "../../agents/qwen/launch.ts";
import { fileThatDiffers, usualEnvFiles } from "../../agents/shared/env_files.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import type { Installation, Variable } from "./instance.ts";
import { BASE_URLS } from "./plan.ts";

/** Tools with a `.env` of their own, apart from qwen. */
const TOOLS = ["mini", "aider"];

/**
 * The variables that a profile can set, and a note on those that it cannot: a shell's variable
 * hides the address in a tool's own files, and would send that tool's key to another provider.
 */
export async function harmlessVariables(
  { variables, upstreams, origin }: Installation,
): Promise<{ variables: Variable[]; notes: string[] }> {
  const [env, cwd] = [Deno.env.toObject(), Deno.cwd()];
  const qwen = await qwenSources({ args: [], env, cwd });
  const files = [
    ...qwen.files,
    ...qwenDefault(qwen),
    ...TOOLS.flatMap((tool) => usualEnvFiles(cwd, tool)),
  ];
  const notes = [];
  for (const [provider, names] of BASE_URLS) {
    const upstream = upstreams[provider] ?? PROVIDERS[provider].address;
    // One that the user has set hid the file before cliff did.
    const unset = variables.filter(({ name, before }) => names.includes(name) && !before);
    const file = unset.map(({ name }) => fileThatDiffers(files, name, upstream, origin))
      .find(Boolean);
    if (!file) continue;
    variables = variables.filter((variable) => !unset.includes(variable));
    notes.push(
      `cliff leaves ${unset.map(({ name }) => name).join(" and ")} unset, so as not to override ` +
        `the address in ${file.path}. To route that one, give it as --${provider}-upstream.`,
    );
  }
  return { variables, notes };
}
