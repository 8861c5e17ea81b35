// What git and its like do to the working tree.

import { ANY_FILE, type Call, type Effect, LEAVES_FILES_ALONE, LOOKS_UP } from "../effect.ts";
import { MAY_CHANGE_ANY, mixed, type Program, REWRITES_TREE, table, UNKNOWN } from "../effect.ts";
import { names, Options, restOf } from "../options.ts";
import { looksLikeFile } from "../path_words.ts";
import { widened, type Word } from "../words.ts";
import { bySubcommand } from "./subcommands.ts";
import { move } from "./writers.ts";

const looksUp: Program = () => LOOKS_UP;
const rewritesTree: Program = () => REWRITES_TREE;
const leavesFilesAlone: Program = () => LEAVES_FILES_ALONE;
/** Its arguments are prose, or names of other things than files. */
const TAKES_NO_FILES: Effect = { kind: "noisy", files: [] };

function rewritesUnless(harmless: string): Program {
  return ({ args }) => new Options(args).has(harmless) ? LEAVES_FILES_ALONE : REWRITES_TREE;
}

function changing(pathspecs: readonly Word[]): Effect {
  if (pathspecs.length === 0) return MAY_CHANGE_ANY;
  const changes = pathspecs.map((word) => word.text.startsWith(":") ? ANY_FILE : widened(word));
  return { kind: "noisy", changes };
}

const SHOWS = { valued: names("-n -L -S -G -e --output --grep --author --format --since") };
const SUMMARIES = "--stat --numstat --shortstat --name-only --name-status --check --quiet -s";

function showsFiles(call: Call): Effect {
  const options = new Options(call.args, SHOWS);
  if (options.has("--output")) return { kind: "quiet", changes: options.values("--output") };
  const files = options.operands.flatMap((word, at) => {
    if (at >= (options.dashesAt ?? Infinity)) return [word];
    const path = restOf(word, word.text.indexOf(":") + 1);
    return looksLikeFile(path.text) && !/\w\.\./.test(path.text) ? [path] : [];
  });
  const shown = options.has(SUMMARIES) ? [] : files;
  return { kind: "lookUp", files: options.operands, output: [mixed(shown.map(call.open))] };
}

const CHECKOUT = { valued: names("-b -B -c -C --create --orphan") };

function switches({ args }: Call): Effect {
  const options = new Options(args, CHECKOUT);
  const onlyNamesBranch = options.has("-b -B -c -C --create") && options.operands.length === 0;
  return onlyNamesBranch && !options.has("-f --force") ? LEAVES_FILES_ALONE : REWRITES_TREE;
}

function checkout(call: Call): Effect {
  const options = new Options(call.args, CHECKOUT);
  const { operands, dashesAt } = options;
  if (dashesAt !== undefined && dashesAt < operands.length) {
    return changing(operands.slice(dashesAt));
  }
  if (options.has("--ours --theirs")) return changing(operands);
  // The first of several is a commit or a file, and a commit's name matches no file.
  if (operands.length > 1) return changing(operands);
  const [only] = operands;
  if (!only || !looksLikeFile(only.text)) return switches(call);
  // A branch may be called `update/chart.js`.
  return { ...changing(operands), mayChange: [ANY_FILE] };
}

function restore({ args }: Call): Effect {
  const options = new Options(args, { valued: names("-s --source") });
  const isIndexOnly = options.has("-S --staged") && !options.has("-W --worktree");
  return isIndexOnly ? LEAVES_FILES_ALONE : changing(options.operands);
}

function remove({ args }: Call): Effect {
  const options = new Options(args);
  return options.has("--cached -n --dry-run") ? LEAVES_FILES_ALONE : changing(options.operands);
}

function apply({ args }: Call): Effect {
  const options = new Options(args);
  const isDry = options.has("--check --stat --numstat --summary") && !options.has("--apply");
  return isDry || options.has("--cached") ? LEAVES_FILES_ALONE : REWRITES_TREE;
}

/** `git branch` and its like list things when they are given nothing to make or remove. */
function listsOrManages({ args }: Call): Effect {
  const options = new Options(args);
  const [first] = options.operands;
  const lists = !first || /^(?:show|list|get|get-url)$/.test(first.text) ||
    options.has("-l --list --get --get-all --get-regexp --contains --merged --points-at");
  return { kind: lists ? "lookUp" : "noisy", files: [] };
}

const git = bySubcommand({
  "diff show blame cat-file": showsFiles,
  "log": (call) => new Options(call.args, SHOWS).has("-p --patch") ? showsFiles(call) : LOOKS_UP,
  "status grep ls-files ls-tree ls-remote rev-parse rev-list merge-base describe": looksUp,
  "shortlog reflog show-ref for-each-ref check-ignore name-rev diff-tree range-diff": looksUp,
  "cherry count-objects merge-tree version help": looksUp,
  "branch tag remote config": listsOrManages,
  "commit push fetch notes": () => TAKES_NO_FILES,
  "add init gc fsck repack update-ref update-index symbolic-ref hash-object": leavesFilesAlone,
  "checkout": checkout,
  "switch": switches,
  "restore": restore,
  "rm": remove,
  "mv": move,
  "apply": apply,
  "reset": ({ args }) =>
    new Options(args).has("--hard --merge --keep") ? REWRITES_TREE : LEAVES_FILES_ALONE,
  "stash": bySubcommand(
    { "list show": looksUp, "drop clear create store": leavesFilesAlone },
    REWRITES_TREE,
  ),
  "clean": rewritesUnless("-n --dry-run"),
  "merge pull rebase cherry-pick revert am": rewritesUnless("--show-current-patch --quit"),
  "bisect sparse-checkout filter-branch filter-repo checkout-index read-tree": rewritesTree,
  "submodule": bySubcommand({ "status": looksUp }, MAY_CHANGE_ANY),
  "worktree": bySubcommand({
    "list": looksUp,
    "remove move": ({ args }) => changing(new Options(args).operands),
  }, LEAVES_FILES_ALONE),
}, UNKNOWN);

const GH_LOOKS_UP = { "view list diff checks status": looksUp };

const gh = bySubcommand({
  "pr": bySubcommand({
    ...GH_LOOKS_UP,
    "checkout co": rewritesTree,
    // Deleting the branch that is checked out switches to another.
    "merge close": ({ args }) =>
      new Options(args).has("-d --delete-branch") ? MAY_CHANGE_ANY : TAKES_NO_FILES,
  }, TAKES_NO_FILES),
  "co": rewritesTree,
  "issue run release workflow": bySubcommand(
    { ...GH_LOOKS_UP, "download": () => UNKNOWN },
    TAKES_NO_FILES,
  ),
  "repo": bySubcommand({ ...GH_LOOKS_UP, "sync": () => MAY_CHANGE_ANY }, TAKES_NO_FILES),
  "auth": ({ args }) => ({
    kind: "noisy",
    printsSecrets: args.some(({ text }) => /^(?:token|-t|--show-token)$/.test(text)),
  }),
}, TAKES_NO_FILES);

export const VERSION_CONTROL = table<Program>({
  "git": git,
  "gh": gh,
  "jj": bySubcommand({
    "status st log diff show": looksUp,
    "describe desc commit bookmark": () => TAKES_NO_FILES,
    "edit restore rebase abandon undo next prev": rewritesTree,
  }, MAY_CHANGE_ANY),
  "hg svn": bySubcommand({
    "status st log diff cat blame annotate info": looksUp,
    "add commit ci push": () => TAKES_NO_FILES,
    "update up checkout co switch revert merge rebase graft shelve unshelve": rewritesTree,
  }, MAY_CHANGE_ANY),
});
