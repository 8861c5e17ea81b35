// Starts cliff for a test: in this process on a real port, or as a process of its own.

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createParser } from "eventsource-parser";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { createLog } from "../../src/base/system/log.ts";
import { Proxy } from "../../src/core/proxy/proxy.ts";
import { listen } from "../../src/core/server/server.ts";
import { upstreamsIn, withDefaults } from "../../src/core/settings/resolve.ts";
import { PATHS, startProvider } from "./provider.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLIFF = [Deno.execPath(), "run", "-A", "--cached-only", `${ROOT}main.ts`];

const info = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
export const DENO_DIR = JSON.parse(new TextDecoder().decode(info.stdout)).denoDir;

/** A folder's name with everything that a unit, a plist or a shell could take for syntax. */
export const AWKWARD = `it's "$HOME" 100%h & <é> `;

/** Nothing listens here, so a request that a test did not route goes nowhere. */
export const NOWHERE = "http://127.0.0.1:9";

/** What a test does with a proxy at `url`. */
export function clientOf(url) {
  const post = (path, body, headers) =>
    fetch(url + path, {
      method: "POST",
      headers,
      redirect: "manual",
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
  return {
    url,
    post,
    /** Sends a conversation's next request, and gives the answer's status and text. */
    async send(conversation, extra, headers) {
      const response = await post(PATHS[conversation.api], conversation.body(extra), headers);
      return { status: response.status, headers: response.headers, text: await response.text() };
    },
    status: async () => await (await fetch(`${url}/__cliff__/status`)).json(),
    /** The first `count` events with this name; sends have none. */
    async events(count, name) {
      const events = [];
      const onEvent = ({ event, data }) => event === name && events.push(JSON.parse(data));
      const parser = createParser({ onEvent });
      const { body } = await fetch(`${url}/__cliff__/events`);
      for await (const text of body.pipeThrough(new TextDecoderStream())) {
        parser.feed(text);
        if (events.length >= count) break;
      }
      return events.slice(0, count);
    },
  };
}

/** A proxy in this process, with both upstreams at `upstream`. */
export function startProxy(upstream, chosen = {}, sources = {}) {
  const settings = withDefaults({
    store: ":memory:",
    anthropicUpstream: upstream,
    openaiUpstream: upstream,
    chatgptUpstream: NOWHERE,
    ...chosen,
  });
  const log = [];
  const proxy = new Proxy(
    settings,
    createLog((line) => log.push(line), true),
    CONVENTIONS,
    sources,
  );
  const listener = listen(proxy, upstreamsIn(settings), "127.0.0.1", 0);
  return {
    ...clientOf(listener.origin),
    log,
    proxy,
    async [Symbol.asyncDispose]() {
      await listener.drain(2000);
      await proxy.close();
    },
  };
}

/** A stand-in provider with a proxy in front of it. */
export function startRig(settings, providerOptions, sources) {
  const provider = startProvider(providerOptions);
  const cliff = startProxy(provider.url, settings, sources);
  return {
    ...cliff,
    provider,
    /** Sends the next request, and gives it as the provider received it. */
    async forward(conversation, extra, headers) {
      const { status, text } = await cliff.send(conversation, extra, headers);
      if (status !== 200) throw new Error(`${status} ${text}`);
      return provider.last();
    },
    async [Symbol.asyncDispose]() {
      await cliff[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}

/** A scratch HOME, and ways to run programs in it with nothing of this machine's environment. */
export function scratch(name = "home") {
  const parent = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "cliff-test-" }));
  const home = `${parent}/${name}`;
  Deno.mkdirSync(home);
  const baseEnv = { HOME: home, TMPDIR: home, PATH: "/usr/bin:/bin", DENO_DIR, NO_COLOR: "1" };
  const children = [];
  const spawn = ([program, ...args], { env, ...options } = {}) => {
    const child = new Deno.Command(program, {
      args,
      cwd: home,
      clearEnv: true,
      env: { ...baseEnv, DENO_NO_UPDATE_CHECK: "1", ...env },
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
      ...options,
    }).spawn();
    children.push(child);
    return child;
  };
  const exec = async (command, options) => {
    const { code, stdout, stderr } = await spawn(command, options).output();
    const decoder = new TextDecoder();
    return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
  };
  return {
    home,
    spawn,
    exec,
    cliff: (args, options) => exec([...CLIFF, ...args], options),
    read: (path) => Deno.readTextFileSync(`${home}/${path}`),
    write(path, content, mode) {
      const file = `${home}/${path}`;
      Deno.mkdirSync(file.slice(0, file.lastIndexOf("/")), { recursive: true });
      const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
      Deno.writeFileSync(file, bytes, { mode });
      return file;
    },
    /** `cliff serve` as a process, once it is listening. */
    async serve(upstream, args = [], { wrapper = [], program = CLIFF, ...options } = {}) {
      const upstreams = ["--anthropic-upstream", upstream, "--openai-upstream", upstream];
      const command = [...wrapper, ...program, "serve", "--port", "0", ...upstreams, ...args];
      const child = spawn(command, { stdout: "null", ...options });
      const log = collect(child.stderr);
      const [url] = await eventually(() => log.text.match(/(?<=listening on )\S+/), () => log.text);
      return { ...clientOf(url), child, log };
    },
    async [Symbol.asyncDispose]() {
      // A test that fails must not leave the services that it enabled running.
      if (existsSync(`${home}/.local/state/cliff/services`)) {
        await exec([...CLIFF, "disable", "--all"]);
      }
      for (const child of children) {
        try {
          child.kill("SIGKILL");
        } catch { /* it has ended */ }
      }
      await Promise.all(children.map((child) => child.status));
      await Deno.remove(parent, { recursive: true });
    },
  };
}

/** Gathers a stream's text as it arrives, until it ends or `signal` aborts. */
export function collect(stream, signal) {
  const output = { text: "" };
  const sink = new WritableStream({ write: (text) => void (output.text += text) });
  output.done = stream.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal })
    .catch((error) => {
      if (!signal?.aborted) throw error;
    });
  return output;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The first truthy result of `check`. The deadline only turns a hang into a failure. */
export async function eventually(check, explain = () => String(check)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(15)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`never happened: ${await explain()}`);
}

/** A port that was free a moment ago. */
export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}
