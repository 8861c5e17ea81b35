// Package managers, task runners and the tools that come with a language.

import { type Call, type Effect, LEAVES_FILES_ALONE, LOOKS_UP } from "../effect.ts";
import { MAY_CHANGE_ANY, type Program, table, UNKNOWN } from "../effect.ts";
import { names, Options } from "../options.ts";
import { unknown } from "../words.ts";
import { formatter, wholeProject } from "./formatters.ts";
import { runsTests } from "./harmless.ts";
import { bySubcommand } from "./subcommands.ts";

const WRITING_TASK = /(?:^|[:_-])(?:fmt|format|fix|prettier|tidy|generate|gen|codegen)(?:$|[:_-])/;
const CHECKING_TASK = /(?:^|[:_-])(?:check|verify|ci)$|^(?:check|lint)[:_-](?!.*fix)/;
const HARMLESS_TASK = /^(?:test|lint|build|compile|check|type-?check|tsc|vet|e2e|bench)(?:$|[:_-])/;
const TASK_NAME_CHARS = 100;

/** A project's own script, of which only the name is known. */
export function task(call: Call, name: string): Effect {
  const options = new Options(call.args.filter(({ text }) => text !== "--"));
  if (name.length > TASK_NAME_CHARS) return UNKNOWN;
  if (options.has("--fix --write")) return MAY_CHANGE_ANY;
  // Its own arguments are added to the script's, so it may format more than they name.
  if (WRITING_TASK.test(name)) {
    return CHECKING_TASK.test(name) || options.has("--check") ? LEAVES_FILES_ALONE : MAY_CHANGE_ANY;
  }
  return HARMLESS_TASK.test(name) ? runsTests(call) : UNKNOWN;
}

const RUNNER = { valued: names("-C -f -j -F --filter --dir --cwd --prefix --workspace") };

/** Any operand may be a task, as in `make fmt test`. */
function runsTasks(call: Call): Effect {
  const operands = new Options(call.args, RUNNER).operands
    .filter(({ text }) => text !== "run" && !text.includes("="));
  const probe = { ...call, args: call.args.slice(0, 50) };
  const effects = operands.slice(0, 50).map(({ text }) => task(probe, text));
  return effects.find((effect) => effect.mayChange) ??
    effects.find((effect) => effect.isUnknown) ?? effects[0] ?? UNKNOWN;
}

/** In a workspace, the manifest that changes may be in any folder. */
function changesManifests(files: string): Program {
  const mayChange = [...names(files)].map((file) => unknown(file, [file, `**/${file}`]));
  return () => ({ kind: "noisy", mayChange });
}

const NODE_INSTALLS = names(`install i add remove rm uninstall update up upgrade dedupe link version
  pkg audit`);
const NODE_LOOK_UPS = names("ls list view info why outdated");
const installsNodePackages = changesManifests(
  "package.json package-lock.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock",
);

function nodePackageManager(call: Call): Effect {
  const [first, second] = new Options(call.args, RUNNER).operands.map(({ text }) => text);
  if (first === undefined) return call.name === "yarn" ? installsNodePackages(call) : UNKNOWN;
  if (NODE_INSTALLS.has(first)) return installsNodePackages(call);
  if (NODE_LOOK_UPS.has(first)) return LOOKS_UP;
  return task(call, /^run(?:-script)?$/.test(first) ? second ?? "" : first);
}

const leavesFilesAlone: Program = () => LEAVES_FILES_ALONE;
const changesGoModules = changesManifests("go.mod go.sum go.work go.work.sum");
const formatsGoFolders = formatter({ checksWith: "-n -diff" });

/** A package that is named by its import path may be in any folder. */
function formatsGoPackages(call: Call): Effect {
  const namesFolders = call.args.every(({ text }) => /^[-./]|\.go$/.test(text));
  return namesFolders ? formatsGoFolders(call) : MAY_CHANGE_ANY;
}

export const PROJECT_TOOLS = table<Program>({
  "npm pnpm yarn bun": nodePackageManager,
  "make just task mise turbo nx rake": runsTasks,
  "go": bySubcommand({
    "test": runsTests,
    "build vet install clean": leavesFilesAlone,
    "doc list env version": () => LOOKS_UP,
    "fmt fix": formatsGoPackages,
    "generate": () => MAY_CHANGE_ANY,
    "get mod work": changesGoModules,
  }, UNKNOWN),
  "cargo": bySubcommand({
    "build check test nextest bench doc clean": leavesFilesAlone,
    "tree metadata": () => LOOKS_UP,
    "fmt fix": wholeProject({}),
    "clippy": wholeProject({ writesWith: "--fix" }),
    "add remove update generate-lockfile": changesManifests("Cargo.toml Cargo.lock"),
  }, UNKNOWN),
  "deno": bySubcommand({
    "test": runsTests,
    "check bench doc info": leavesFilesAlone,
    "fmt": formatter({}),
    "lint": formatter({ writesWith: "--fix" }),
    "task": runsTasks,
    "add remove install outdated": changesManifests("deno.json deno.jsonc deno.lock package.json"),
  }, UNKNOWN),
  "uv poetry pdm": bySubcommand({
    "add remove lock sync install update": changesManifests(
      "pyproject.toml uv.lock poetry.lock pdm.lock",
    ),
  }, UNKNOWN),
  "pip pip3": leavesFilesAlone,
  "bundle": bySubcommand(
    { "add remove install update": changesManifests("Gemfile Gemfile.lock") },
    UNKNOWN,
  ),
  "composer": bySubcommand(
    { "require remove install update": changesManifests("composer.json composer.lock") },
    UNKNOWN,
  ),
});
