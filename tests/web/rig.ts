import { CLIFF, collect, eventually, freePort, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

export const CLAUDE = { "user-agent": "claude-cli/2.0.0 (external, cli)" };

export const inFolder = (folder, more = {}) =>
  new Conversation("anthropic", {
    system: `You work.\n - Primary working directory: ${folder}\n - Shell: sh`,
    model: "claude-sonnet-4-5",
    ...more,
  });

export async function stop(child) {
  child.kill();
  await child.status;
}

/** A scratch home, and ways to start a proxy and a page for that proxy alone. */
export function webRig() {
  const provider = startProvider();
  const box = scratch();
  const port = String(freePort());
  return {
    box,
    provider,
    serve: (flags = ["--threshold", "8k"]) => box.serve(provider.url, [...flags, "--port", port]),
    async web(flags = ["--no-open"], { program = CLIFF, ...options } = {}) {
      const child = box.spawn([...program, "web", "--port", port, ...flags], options);
      const [out, log] = [collect(child.stdout), collect(child.stderr)];
      const [address, origin, ticket] = await eventually(
        () => out.text.match(/(http:\S+)\/#ticket=(\w+)(?=\n)/),
        () => log.text,
      );
      return { child, log, address, origin, ticket };
    },
    async [Symbol.asyncDispose]() {
      await box[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}
