import assert from "node:assert/strict";
import {
  actionsIn,
  answered,
  changed,
  edited,
  entered,
  from,
  mayHaveChanged,
  partsOf,
  readToEnd,
  testActions,
  wrote,
} from "./interpreted.ts";

const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
const ADD = patch("*** Add File: a.ts", '+"a"');
const ADDED = wrote("a.ts", '"a"\n');
const APPLIED = "Success. Updated the following files:\nA a.ts\n";
const REFUSED = "apply_patch verification failed: Failed to find expected lines";
const inJson = (exit_code, output) => JSON.stringify({ output, metadata: { exit_code } });
const exited = (code, output) =>
  `Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code ${code}\nOriginal token count: 1\nOutput:\n${output}`;
const completed = (...texts) =>
  ["Script completed\nWall time 0.0 seconds\nOutput:\n", ...texts].join("\n");
const returned = (exit_code, output) => JSON.stringify({ wall_time_seconds: 0, exit_code, output });
const FAILED_SCRIPT = `Script failed\nWall time 0.0 seconds\nOutput:\n\nScript error:\n${REFUSED}`;
const heredoc = (text) => `apply_patch <<'EOF'\n${text}\nEOF\n`;
const run = (cmd) => `await tools.exec_command({cmd: ${JSON.stringify(cmd)}, login: false})`;
const APPLY = `await tools.apply_patch(${JSON.stringify(ADD)})`;
const CAT = { cmd: "cat a.ts" };
const WHOLE = readToEnd("a.ts", 1, from(1, "a"));

testActions("Codex", {
  "a patch adds, updates, moves and deletes": [
    "apply_patch",
    patch(
      "*** Add File: a.ts",
      '+"a"',
      "*** Update File: b.ts",
      "*** Move to: c.ts",
      "@@ class B",
      " x",
      "-y",
      "+z",
      "",
      " w",
      "@@",
      "+end",
      "*** Delete File: d.ts",
    ),
    inJson(0, APPLIED),
    ADDED,
    edited("b.ts", { old: "x\ny\n\nw\n", new: "x\nz\n\nw\n", hunk: { below: "class B" } }, {
      old: "",
      new: "end\n",
      hunk: {},
    }),
    { is: "moved", path: "b.ts", to: "c.ts" },
    changed("d.ts"),
  ],
  "a hunk that must match at the end is not applied": [
    "apply_patch",
    patch("*** Update File: a.ts", "@@", "-x", "*** End of File"),
    APPLIED,
    changed("a.ts"),
  ],
  "a patch that is refused": ["apply_patch", ADD, REFUSED],
  "a patch that fails in JSON": ["apply_patch", ADD, inJson(1, "Failed to write")],
  "a patch in a command, in another folder": [
    "exec_command",
    { cmd: `cd b && ${heredoc(ADD)}`, workdir: "/p" },
    exited(0, APPLIED),
    { ...ADDED, path: "/p/b/a.ts" },
  ],
  "a patch in a command that is refused": ["exec_command", { cmd: heredoc(ADD) }, REFUSED],
  "a patch in a command that fails": ["exec_command", { cmd: heredoc(ADD) }, exited(1, "No.")],
  "a patch as a program's argument": [
    "shell",
    { command: ["apply_patch", ADD] },
    inJson(0, APPLIED),
    ADDED,
  ],
  "a read under a header": ["exec_command", CAT, exited(0, "a\n"), WHOLE],
  "a read under the older header": [
    "shell_command",
    { command: "cat a.ts", workdir: "/p" },
    "Exit code: 0\nWall time: 0 seconds\nOutput:\na\n",
    { ...WHOLE, path: "/p/a.ts" },
  ],
  "a read in JSON": ["shell", { command: ["bash", "-lc", "cat a.ts"] }, inJson(0, "a\n"), WHOLE],
  "a failed read": ["exec_command", CAT, exited(1, "No.\n")],
  "a cut read": ["exec_command", CAT, exited(0, "a…9 tokens truncated…b\n")],
  "a command that is still running": [
    "exec_command",
    { cmd: "rm a.ts" },
    "Wall time: 1 seconds\nProcess running with session ID 1\nOutput:\n",
    mayHaveChanged("a.ts"),
  ],
  "a command that is aborted": ["exec_command", CAT, "aborted by user after 1.0s"],
  "a script's patch": ["exec", `text(${APPLY})`, completed("{}"), ADDED],
  "a script's patch in a constant": [
    "exec",
    `// It's new.\nconst patch = \`${ADD}\`;\nawait tools.apply_patch(patch);`,
    completed(),
    ADDED,
  ],
  "a script's failed patch": ["exec", APPLY, FAILED_SCRIPT],
  "a script's failed patch, caught": [
    "exec",
    `try { ${APPLY} } catch (e) { text(e) }`,
    completed(REFUSED),
  ],
  "a script's failed patch in a command": ["exec", run(heredoc(ADD)), FAILED_SCRIPT],
  "a script's patch that may not have run": [
    "exec",
    `if (x) ${APPLY}`,
    completed(),
    mayHaveChanged("a.ts"),
  ],
  "a script's read": ["exec", `text(${run("cat a.ts")})`, completed(returned(0, "a\n")), WHOLE],
  "a script's read of only the output": [
    "exec",
    `const r = ${run("cat a.ts")};\ntext(r.output);`,
    completed("a\n"),
    WHOLE,
  ],
  "a script's error text is no file": [
    "exec",
    `text((${run("cat a.ts")}).output)`,
    completed("cat: a.ts: No such file or directory\n"),
    { is: "named", paths: ["a.ts"] },
  ],
  "a script's failed read, in a pipeline that succeeds": [
    "exec",
    `text(${run("nl -ba a.ts | sed -n 1,9p")})`,
    completed(returned(0, "nl: a.ts: No such file or directory\n")),
  ],
  "a script's read that printed nothing": [
    "exec",
    `text(${run("cat a.ts")})`,
    completed(returned(0, "")),
  ],
  "an output that cannot be placed is kept without its wrapper": [
    "exec",
    `if (x) text(${run("cat a.ts")})`,
    completed(returned(0, "a\n")),
    { is: "printed", paths: ["a.ts"], printed: "a\n" },
  ],
  "each of a script's commands has its own outcome": [
    "exec",
    `text(${run("rm b.ts")}); text(${run("cat a.ts")})`,
    completed(returned(1, ""), returned(0, "a\n")),
    mayHaveChanged("b.ts"),
    WHOLE,
  ],
  "an output that a script has reworked is no file's lines": [
    "exec",
    `const r = ${run("cat a.ts")}; text("A: " + r.output)`,
    completed("A: a\n"),
    { is: "printed", paths: ["a.ts"], printed: "A: a\n" },
  ],
  "a script that only plans": [
    "exec",
    'await tools.update_plan({plan: [{step: "a.ts"}]})',
    completed(),
  ],
});

Deno.test("Codex: a patch with a computed part is not applied", () => {
  const source = `await tools.apply_patch(\`${patch("*** Add File: a.ts", "+${x}")}\`)`;
  const { actions } = answered("exec", source, completed());
  assert.deepEqual(actions.filter(({ is }) => is !== "named"), [mayHaveChanged("a.ts")]);
});

Deno.test("Codex: a patch's line names only its files, by every route", () => {
  const line = (name, input) => answered(name, input, APPLIED).call.signature;
  assert.equal(line("apply_patch", ADD), "apply_patch Add File: a.ts");
  assert.equal(line("exec", APPLY), "exec Add File: a.ts");
  assert.equal(
    line("exec_command", { cmd: heredoc(ADD) }),
    'exec_command {"cmd":"Add File: a.ts"}',
  );
});

Deno.test("Codex: its folder, and the user's command", () => {
  const parts = partsOf([
    "<environment_context>\n<cwd>/p</cwd>\n</environment_context>",
    "<user_shell_command>\n<command>\nrm a.ts\n</command>\n<result>\nExit code: 0\nOutput:\n</result>\n</user_shell_command>",
  ]);
  assert.deepEqual(actionsIn(parts), [entered("/p"), changed("a.ts")]);
});
