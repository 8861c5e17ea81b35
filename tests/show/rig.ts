import { scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

export const CLAUDE = {
  "user-agent": "claude-cli/2.0.0 (external, cli)",
  "x-claude-code-session-id": "s",
};
export const inFolder = (folder, api = "anthropic", more = {}) =>
  new Conversation(api, {
    system: `You work.\n - Primary working directory: ${folder}\n - Shell: sh`,
    task: `work in ${folder}`,
    ...more,
  });

/** `cliff serve` as a process, and its commands pointed at it. */
export async function started(flags = ["--threshold", "8k"], env = {}, providerOptions = {}) {
  const provider = startProvider(providerOptions);
  const box = scratch();
  const proxy = await box.serve(provider.url, flags, { env });
  const { port } = new URL(proxy.url);
  const cliff = (args, options) => box.cliff([...args, "--port", port], options);
  return {
    ...{ provider, box, proxy, port, cliff },
    json: async (args = [], options) =>
      JSON.parse((await cliff(["show", "--json", ...args], options)).stdout),
    /** The newest conversation's contents, searched for `query`, without starting a command. */
    async contents(query) {
      const [secret] = box.read(`.local/state/cliff/secret-${port}`).split("\n");
      const get = async (path) => {
        const headers = { authorization: `Bearer ${secret}` };
        return await (await fetch(`${proxy.url}/__cliff__/conversations${path}`, { headers }))
          .json();
      };
      const [{ id }] = await get("?points=0");
      return (await get(`/${id}?q=${encodeURIComponent(query)}`)).contents;
    },
    async [Symbol.asyncDispose]() {
      await box[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}
