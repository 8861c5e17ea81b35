import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { home } from "../../base/system/paths.ts";
import { takeOption } from "../shared/arguments.ts";
import {
  bypassing,
  type Endpoint,
  type Launcher,
  type Obstacle,
  type Start,
} from "../shared/launcher.ts";

const BASE_URL = "COPILOT_PROVIDER_BASE_URL";
/** First arguments with which it asks nothing of a model. `init` and `workflow` do. */
const WITHOUT_MODEL = [
  ...["app", "completion", "config", "help", "instruction", "login", "lsp", "mcp", "memories"],
  ...["plugin", "sandbox", "sessions", "skill", "update", "version"],
  ...["-h", "--help", "-v", "--version"],
];
const CURE = `set ${BASE_URL}, COPILOT_PROVIDER_API_KEY and COPILOT_MODEL to use a key of your own`;

/** Copilot CLI. One variable both gives it an address and turns it away from GitHub's models. */
export const launcher: Launcher = {
  title: "Copilot CLI",
  names: ["copilot"],

  routing(start) {
    const { args, env, isForService } = start;
    const [command = ""] = takeOption(args, "-C").rest;
    if (WITHOUT_MODEL.includes(command)) return { endpoints: [] };
    if (args.includes("--headless")) {
      return bypassing(
        `with --headless, Copilot CLI ignores ${BASE_URL} and will go around the proxy`,
        "run `cliff serve`, and give its address as the provider of each session",
      );
    }
    const own = env[BASE_URL]?.trim();
    // The service asks about every agent, and an unset variable is no sign that this one is in use.
    if (!own && isForService) return { endpoints: [] };
    const obstacles = providersInFile(start);
    if (!own) {
      const where = obstacles.length > 0 ? "GitHub's models or those in a file" : "GitHub's models";
      return bypassing(`Copilot CLI will go around the proxy, to ${where}`, CURE);
    }

    const endpoint: Endpoint = {
      provider: providerOf(env.COPILOT_PROVIDER_TYPE),
      own,
      setBy: { onlyRunBecause: `the service does not set ${BASE_URL}` },
    };
    return {
      endpoints: [endpoint],
      obstacles,
      launch: ({ addressOf }) => ({
        // Over a WebSocket the provider holds the history, so there is nothing to compact.
        env: { [BASE_URL]: addressOf(endpoint), COPILOT_PROVIDER_TRANSPORT: "http" },
      }),
    };
  },
};

/** Azure's paths and key fit no other provider, so no flag may choose its upstream. */
function providerOf(type = ""): Endpoint["provider"] {
  const name = type.trim().toLowerCase();
  if (name === "azure") return undefined;
  return name === "anthropic" ? "anthropic" : "openai";
}

function providersInFile({ env, cwd }: Start): Obstacle[] {
  const usual = join(env.COPILOT_HOME || home(".copilot"), "providers.json");
  const path = resolve(cwd, env.COPILOT_PROVIDERS_CONFIG?.trim() || usual);
  if (!existsSync(path)) return [];
  return [{
    effect: "mayBypass",
    text: `Copilot CLI goes around the proxy for the models in ${path}`,
    cure: `move that file away, so that it uses ${BASE_URL}`,
  }];
}
