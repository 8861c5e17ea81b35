import { clientOf, freePort, NOWHERE } from "./cliff.ts";

/** Runs `cliff enable` in a scratch HOME, on a free port. Upstreams go nowhere unless `env` has base URLs. */
export function enabler(box, port = freePort()) {
  const url = `http://127.0.0.1:${port}`;
  return {
    ...clientOf(url),
    port,
    enable(args = [], env = {}) {
      const nowhere = [
        ...(env.ANTHROPIC_BASE_URL ? [] : ["--anthropic-upstream", NOWHERE]),
        ...(env.OPENAI_BASE_URL ? [] : ["--openai-upstream", NOWHERE]),
      ];
      const options = { env: { SHELL: "/bin/bash", ...env } };
      return box.cliff(["enable", "--port", `${port}`, ...nowhere, ...args], options);
    },
    isUp: () => clientOf(url).status().then(() => true, () => false),
  };
}
