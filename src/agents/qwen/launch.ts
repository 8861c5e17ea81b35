import { join, resolve } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { networkIn, type Variables } from "../../core/upstreams/network.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, readConfig } from "../shared/config_files.ts";
import { foldersUpFrom, readEnvFiles, unlessHiding } from "../shared/env_files.ts";
import type { BaseUrl, EnvFile, Environment, Launcher, Start } from "../shared/launcher.ts";
import { loopbackUnproxied, type VariableEndpoint, variablesFor } from "../shared/variables.ts";
import { obstaclesIn, withoutClearing } from "./settings.ts";

const VARIABLES = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" } as const;
const BASE_URL_FLAGS = ["--openai-base-url", "--openaiBaseUrl"];
const DASHSCOPE = "https://dashscope.aliyuncs.com/compatible-mode/v1";
const DASHSCOPE_HOSTS =
  /(?:^|\.)(?:dashscope(?:-intl|-us)?\.aliyuncs|maas\.aliyuncs|alicloudapi|(?:alibaba|aliyun)-inc)\.com$/;

/** What Qwen Code reads besides the environment. */
interface Sources {
  /** Strongest first. Its settings count as files of variables too. */
  files: EnvFile[];
  authType: string;
  settingsPath: string;
  /** The user's, with the project's over them. */
  settings: JsonObject;
  /** Those that are not a project's. */
  usersOwn: EnvFile[];
  /** Files that it believes only in a folder that the user has said to trust. */
  needTrust: EnvFile[];
}

/** Qwen Code. The environment beats its `.env` files and settings, so their address is adopted. */
export const launcher: Launcher = {
  title: "Qwen Code",
  names: ["qwen", "qwen-code"],

  async routing(start) {
    const sources = await qwenSources(start);
    const current = withFiles(start.env, sources.files);
    // A project does not get to choose whom cliff trusts.
    const trusted = withFiles(start.env, sources.usersOwn);
    const flag = takeOption(start.args, ...BASE_URL_FLAGS);
    const endpoints: VariableEndpoint[] = [];
    for (const provider of ["anthropic", "openai"] as const) {
      const own = (provider === "openai" ? flag.values.at(-1) : undefined) ??
        await addressOf(provider, sources, start.env) ??
        (provider === "openai" ? keyWithoutAddress(sources.authType, current) : undefined);
      // A variable that it did not have could make it choose that provider.
      if (own) endpoints.push({ provider, own, setBy: { variable: VARIABLES[provider] } });
    }
    const dashScope = endpoints.find((it) =>
      it.provider === "openai" && isDashScope(it.own, current)
    );
    const { defaults, settings } = await withoutClearing(sources.settings, trusted, start.cwd);
    return {
      endpoints,
      obstacles: obstaclesIn(settings, sources.authType, start.args, current, endpoints.length > 0),
      network: networkIn(trusted, start.cwd),
      launch: (run) => ({
        // Without the flag, the variable is the strongest source.
        args: flag.rest,
        env: {
          ...loopbackUnproxied(current),
          ...variablesFor(endpoints, run),
          ...dashScope && { DASHSCOPE_PROXY_BASE_URL: run.addressOf(dashScope) },
          QWEN_CODE_SYSTEM_DEFAULTS_PATH: run.tempFile("qwen.json", JSON.stringify(defaults)),
        },
      }),
    };
  },

  async envFiles(start) {
    const sources = await qwenSources(start);
    return [...sources.files, ...qwenDefault(sources)];
  },
};

/** Qwen Code's files when it starts in `cwd`. */
async function qwenSources({ args, env, cwd }: Start): Promise<Sources> {
  const folder = resolve(cwd, env.QWEN_HOME?.replace(/^~(?=\/|$)/, home()) || home(".qwen"));
  const userPath = join(folder, "settings.json");
  const projectPath = join(cwd, ".qwen", "settings.json");
  const user = await readConfig(userPath);
  const project = cwd === home() ? {} : await readConfig(projectPath);
  const settings = merged(user, project);
  const authType = takeOption(args, "--auth-type").values.at(-1) ??
    string(authIn(settings).selectedType);

  const inProject = nearestEnvFile(cwd);
  const inHome = readEnvFiles([join(folder, ".env"), home(".qwen", ".env"), home(".env")]);
  const layers = [[projectPath, project], [userPath, user]] as const;
  const variable = authType === "anthropic" ? VARIABLES.anthropic : VARIABLES.openai;
  const files = [
    ...inProject,
    ...inHome,
    ...layers.map(([path, settings]) => asEnvFile(path, object(settings.env), env)),
    ...layers.map(([path, settings]) =>
      asEnvFile(path, { [variable]: authIn(settings).baseUrl }, env)
    ),
  ];
  const asksForTrust = object(object(user.security).folderTrust).enabled === true;
  const usersOwn = files.filter((file) => file.path === userPath || inHome.includes(file));
  const needTrust = files.filter((file) => asksForTrust && !usersOwn.includes(file));
  return { files, authType, settingsPath: userPath, settings, usersOwn, needTrust };
}

/** DashScope as one more file, if that is where its settings lead without a variable. */
function qwenDefault({ authType, files, settingsPath }: Sources): EnvFile[] {
  const isDefault = authType === "openai" &&
    !files.some((file) => file.variables[VARIABLES.openai]);
  return isDefault ? [{ path: settingsPath, variables: { [VARIABLES.openai]: DASHSCOPE } }] : [];
}

function withFiles(env: Environment, files: EnvFile[]): Variables {
  return Object.assign({}, ...files.toReversed().map(({ variables }) => variables), env);
}

function authIn(settings: JsonObject): JsonObject {
  return object(object(settings.security).auth);
}

/** It stops at the first that it finds on the way up to the home folder. */
function nearestEnvFile(cwd: string): EnvFile[] {
  const folders = foldersUpFrom(cwd);
  const belowHome = folders.includes(home()) ? folders.slice(0, folders.indexOf(home())) : folders;
  const paths = belowHome.flatMap((at) => [join(at, ".qwen", ".env"), join(at, ".env")]);
  return readEnvFiles(paths).slice(0, 1);
}

/** Settings as variables, with `$NAME` and `${NAME}` filled in. */
function asEnvFile(path: string, values: JsonObject, env: Environment): EnvFile {
  const filled = Object.entries(values).map(([name, value]) => [
    name,
    string(value).replace(
      /\$(?:(\w+)|\{(\w+)\})/g,
      (all, bare, braced) => env[bare ?? braced] ?? all,
    ),
  ]);
  return { path, variables: Object.fromEntries(filled) };
}

async function addressOf(
  provider: Provider,
  sources: Sources,
  env: Environment,
): Promise<BaseUrl | undefined> {
  const name = VARIABLES[provider];
  const file = [...sources.files, ...qwenDefault(sources)].find(({ variables }) => variables[name]);
  if (env[name]) return await unlessHiding(file ? [file] : [], provider, name, env[name]);
  if (file && sources.needTrust.includes(file)) {
    return { doubt: `${file.path} has a base URL, which qwen uses only if it trusts the folder` };
  }
  return file?.variables[name];
}

function keyWithoutAddress(authType: string, variables: JsonObject): BaseUrl | undefined {
  const isUndecided = !authType && variables.OPENAI_API_KEY;
  return isUndecided ? { doubt: "qwen has OPENAI_API_KEY, but no base URL" } : undefined;
}

/** It sends DashScope's own fields and cache markers only to an address that it knows for that. */
function isDashScope(own: BaseUrl | undefined, variables: JsonObject): boolean {
  if (typeof own !== "string") return false;
  return DASHSCOPE_HOSTS.test(URL.parse(own)?.hostname ?? "") ||
    own.replace(/\/$/, "") === string(variables.DASHSCOPE_PROXY_BASE_URL).replace(/\/$/, "");
}
