import { isObject, type JsonObject, object, string } from "../../base/wire/json.ts";
import { networkIn } from "../../core/upstreams/network.ts";
import { platformAt } from "../../core/upstreams/providers.ts";
import { takeOption } from "../shared/arguments.ts";
import { usualEnvFiles } from "../shared/env_files.ts";
import {
  type BaseUrl,
  type Endpoint,
  type EnvFile,
  type Environment,
  type Launcher,
  refused,
  type Routing,
  type Start,
} from "../shared/launcher.ts";
import { loopbackUnproxied } from "../shared/variables.ts";
import { type GeminiFiles, geminiFiles } from "./settings.ts";

type Variables = EnvFile["variables"];

/** Each is chosen by a value of `security.auth.selectedType`. */
const LOGINS = [
  { type: "gemini-api-key", provider: "gemini", variable: "GOOGLE_GEMINI_BASE_URL" },
  { type: "vertex-ai", provider: "vertex", variable: "GOOGLE_VERTEX_BASE_URL" },
  { type: "oauth-personal", provider: "codeAssist", variable: "CODE_ASSIST_ENDPOINT" },
] as const;

type Login = typeof LOGINS[number];

/**
 * Gemini CLI. All three of its providers are routed, since `/auth` can change between them. Only
 * variables are set, so it reads and saves its own files as usual.
 */
export const launcher: Launcher = {
  title: "Gemini CLI",
  names: ["gemini", "gemini-cli"],

  async routing(start) {
    const files = await geminiFiles(start);
    const { envFile, settings } = files;
    const current = { ...envFile?.variables, ...start.env };
    const authType = authTypeToName(start.args, settings, current);
    const sandbox = sandboxOf(start.args, settings, current);
    const refusal = sandbox && refusalOfSandbox(sandbox, current, authType);
    if (refusal) return refusal;

    const { selectedType } = object(object(settings.security).auth);
    const selected = LOGINS.find(({ type }) => type === selectedType);
    const endpoints = LOGINS.map((login) => ({
      ...login,
      own: addressIn(login.variable, start.env, files) ??
        (login.provider === "vertex" ? multiRegionUrl(current) : undefined),
      isSpare: selected && selected !== login,
      // With no login in its settings, a base URL makes it exit.
      setBy: selected
        ? wayToSet(login, start, sandbox)
        : { onlyRunBecause: "its settings select no login that a variable can route" },
    }));
    return {
      endpoints,
      // A project does not get to choose whom cliff trusts.
      network: envFile?.isUsersOwn ? networkIn(current, start.cwd) : undefined,
      launch: ({ addressOf }) => ({
        env: {
          ...loopbackUnproxied(current),
          ...Object.fromEntries(endpoints.map((it) => [it.variable, addressOf(it)])),
          // A system-defaults file would do, but it believes only one that root owns.
          ...authType && { GEMINI_CLI_AUTH_OVERRIDE: authType },
        },
      }),
    };
  },
};

/** The login's variable, unless it would do harm in a profile. */
function wayToSet(
  { provider, variable }: Login,
  { env, cwd }: Start,
  sandbox: string | undefined,
): Endpoint["setBy"] {
  if (sandbox) return { onlyRunBecause: "its sandbox may not reach the service" };
  // A value that the user has set hid any file before cliff did.
  if (env[variable]) return { variable };
  const hidden = usualEnvFiles(cwd, "gemini").find(({ variables }) => variables[variable]);
  if (hidden) return { onlyRunBecause: `${variable} would override the address in ${hidden.path}` };
  return provider === "vertex" && multiRegionUrl(env) && env.GOOGLE_API_KEY
    ? { onlyRunBecause: "with an API key, its requests do not name their location" }
    : { variable };
}

/** The address that the variable would have had. The environment beats the `.env`. */
function addressIn(
  name: string,
  env: Environment,
  { envFile, trust }: GeminiFiles,
): BaseUrl | undefined {
  const [inShell, inFile] = [env[name], envFile?.variables[name]];
  if (!envFile || !inFile) return inShell || undefined;
  if (inShell !== undefined) {
    // A value that `cliff enable` put in the shell is not the user's choice over the file.
    const isCliffs = inShell !== inFile && platformAt(URL.parse(inShell)?.pathname ?? "");
    return isCliffs ? { doubt: `${envFile.path} sets ${name}, and so does a cliff` } : inShell;
  }
  if (trust === "trusted" || envFile.isUsersOwn) return inFile;
  return { doubt: `${envFile.path} sets ${name}, which gemini uses only if it trusts the folder` };
}

/** It picks these two hosts itself, even with an API key, whose paths name no location. */
function multiRegionUrl({ GOOGLE_CLOUD_LOCATION: location }: Variables): string | undefined {
  const isMultiRegion = location === "us" || location === "eu";
  return isMultiRegion ? `https://aiplatform.${location}.rep.googleapis.com` : undefined;
}

/**
 * The way of signing in that cliff's variable would hide. With none in its settings and nobody to
 * ask, it takes `GOOGLE_GEMINI_BASE_URL` for a choice of "gateway", rejects that and exits 41.
 */
function authTypeToName(
  args: readonly string[],
  settings: JsonObject,
  variables: Variables,
): string | undefined {
  const { selectedType, useExternal } = object(object(settings.security).auth);
  const isOn = (name: string) => variables[name] === "true";
  const isSettled = selectedType || variables.GEMINI_CLI_AUTH_OVERRIDE ||
    isOn("GOOGLE_GENAI_USE_GCA") || isOn("GOOGLE_GENAI_USE_VERTEXAI") ||
    (useExternal && variables.GOOGLE_GEMINI_BASE_URL);
  if (isSettled || !isHeadless(args)) return undefined;
  const usesMachinesAccount = isOn("CLOUD_SHELL") || isOn("GEMINI_CLI_USE_COMPUTE_ADC");
  // With no key either, this has it say that one is missing.
  return usesMachinesAccount && !variables.GEMINI_API_KEY
    ? "compute-default-credentials"
    : "gemini-api-key";
}

/** Whether it has nobody to ask. An editor that drives it has its own way to sign in. */
function isHeadless(args: readonly string[]): boolean {
  if (args.includes("--acp") || args.includes("--experimental-acp")) return false;
  const hasPrompt = takeOption(args, "-p", "--prompt").values.length > 0;
  return hasPrompt || !Deno.stdin.isTerminal() || !Deno.stdout.isTerminal();
}

/** The program that it would start itself in, if any. */
function sandboxOf(
  args: readonly string[],
  settings: JsonObject,
  variables: Variables,
): string | undefined {
  if (variables.SANDBOX) return undefined; // It is in one already, and so is cliff.
  const setting = object(settings.tools).sandbox;
  const inSettings = isObject(setting) ? setting.enabled && (setting.command ?? true) : setting;
  const choice = string(variables.GEMINI_SANDBOX).trim().toLowerCase() ||
    String(sandboxFlag(args) ?? (inSettings || false));
  if (choice === "0" || choice === "false") return undefined;
  if (choice !== "1" && choice !== "true") return choice;
  return Deno.build.os === "darwin" ? "sandbox-exec" : "a container";
}

function sandboxFlag(args: readonly string[]): boolean | undefined {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  // Its short flags without a value can share a dash, as in `-sy`.
  const at = options.findLastIndex((arg) => /^(?:-[dy]*s[dy]*|--(?:no-)?sandbox)(?:=|$)/.test(arg));
  if (at < 0) return undefined;
  return !/^--no-|=false$/.test(options[at] ?? "") && options[at + 1] !== "false";
}

/** Only macOS's sandbox shares this machine's loopback, and only with a profile that is open. */
function refusalOfSandbox(
  sandbox: string,
  variables: Variables,
  authType: string | undefined,
): Routing | undefined {
  if (sandbox !== "sandbox-exec" || /-(?:proxied|closed)$/.test(variables.SEATBELT_PROFILE ?? "")) {
    return refused(
      `gemini's sandbox (${sandbox}) cannot reach cliff`,
      "set GEMINI_SANDBOX=false, or run cliff and gemini in one container",
    );
  }
  if (!authType) return undefined;
  // The variable that names it is gone by the time that it starts itself again.
  return refused(
    "in its sandbox gemini needs security.auth.selectedType in its settings",
    `set it to "${authType}"`,
  );
}
