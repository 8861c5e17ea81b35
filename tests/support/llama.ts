// llama.cpp's own server on loopback, with a model that is made on the spot.

import assert from "node:assert/strict";
import { collect, eventually, freePort, ROOT, scratch } from "./cliff.ts";

const cache = Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`;
/** Where `.ci/run` installs `llama-server`, and a Python that has `gguf`. */
const BIN = `${Deno.env.get("LLAMA_PREFIX") ?? `${cache}/cliff/llama`}/bin`;

/** A server whose context holds `window` tokens, and that renders prompts by a Jinja `template`. */
export async function startLlama(window, template) {
  await using stack = new AsyncDisposableStack();
  const box = stack.use(scratch());
  const model = `${box.home}/tiny.gguf`;
  const made = await box.exec([`${BIN}/python`, `${ROOT}tests/support/tiny_model.py`, model]);
  assert.equal(made.code, 0, made.stderr);

  const port = freePort();
  const server = box.spawn([
    ...[`${BIN}/llama-server`, "--offline", "--host", "127.0.0.1", "--port", `${port}`],
    ...["--model", model, "--chat-template-file", box.write("template.jinja", template)],
    ...["--ctx-size", `${window}`, "--parallel", "1", "--threads", "1", "--temp", "0"],
    ...["--n-predict", "4"],
  ], { stdout: "null" });
  const log = collect(server.stderr);
  const url = `http://127.0.0.1:${port}`;
  const isReady = async () => {
    const response = await fetch(`${url}/health`).catch(() => undefined);
    await response?.body.cancel();
    return response?.ok;
  };
  await eventually(isReady, () => log.text);

  const owned = stack.move();
  return {
    url,
    async [Symbol.asyncDispose]() {
      await owned.disposeAsync();
      await log.done;
    },
  };
}
