import { UserError } from "../../base/system/errors.ts";
import { isObject, type JsonObject, object, string } from "../../base/wire/json.ts";
import { networkIn } from "../../core/upstreams/network.ts";
import { platformAt } from "../../core/upstreams/providers.ts";
import { takeOption } from "../shared/arguments.ts";
import type { EnvFile } from "../shared/env_files.ts";
import type { BaseUrl, Launch, Launcher } from "../shared/launcher.ts";
import { loopbackUnproxied } from "../shared/variables.ts";
import { type GeminiFiles, geminiFiles } from "./settings.ts";

type Variables = EnvFile["variables"];

/**
 * Gemini CLI. All three of its providers are routed, since `/auth` can change between them. Only
 * variables are set, so it reads and saves its own files as usual.
 */
export const launcher: Launcher = {
  names: ["gemini", "gemini-cli"],

  async route(launch) {
    const files = await geminiFiles(launch);
    const { envFile, settings } = files;
    const current = { ...envFile?.variables, ...launch.env };
    const authType = authTypeToName(launch.args, settings, current);
    refuseSandbox(sandboxOf(launch.args, settings, current), current, authType);
    // A project does not get to choose whom cliff trusts.
    if (envFile?.isUsersOwn) launch.useNetwork(networkIn(current, launch.cwd));

    const own = (name: string) => addressIn(name, launch.env, files);
    return {
      env: {
        ...loopbackUnproxied(current),
        GOOGLE_GEMINI_BASE_URL: await launch.routePlatform("gemini", own("GOOGLE_GEMINI_BASE_URL")),
        GOOGLE_VERTEX_BASE_URL: await launch.routePlatform(
          "vertex",
          own("GOOGLE_VERTEX_BASE_URL") ?? multiRegionUrl(current),
        ),
        CODE_ASSIST_ENDPOINT: await launch.routePlatform("codeAssist", own("CODE_ASSIST_ENDPOINT")),
        // A system-defaults file would do, but it believes only one that root owns.
        ...authType && { GEMINI_CLI_AUTH_OVERRIDE: authType },
      },
    };
  },
};

/** The address that the variable would have had. The environment beats the `.env`. */
function addressIn(
  name: string,
  env: Launch["env"],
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
function refuseSandbox(sandbox: string | undefined, variables: Variables, authType?: string): void {
  if (!sandbox) return;
  if (sandbox !== "sandbox-exec" || /-(?:proxied|closed)$/.test(variables.SEATBELT_PROFILE ?? "")) {
    throw new UserError(
      `gemini's sandbox (${sandbox}) cannot reach cliff; ` +
        "set GEMINI_SANDBOX=false, or run cliff and gemini in one container",
    );
  }
  // The variable that names it is gone by the time that it starts itself again.
  if (authType) {
    throw new UserError(
      `in its sandbox gemini needs security.auth.selectedType in its settings; set it to "${authType}"`,
    );
  }
}
