import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";

export const STATE =
  "git status --porcelain; git diff; git for-each-ref; git stash list; git worktree list; " +
  "cksum .git/config; git ls-files --stage; git count-objects";

/** A repository with a stash, and with staged, unstaged, untracked and ignored files. */
export async function project(name) {
  const box = scratch(name);
  const cwd = `${box.home}/repo`;
  box.write(".gitconfig", "[user]\nname = test\nemail = test@localhost\n[diff]\nnoprefix = true\n");
  box.write("repo/.gitignore", "ignored*\n");
  const sh = async (script) => {
    const { code, stdout, stderr } = await box.exec(["sh", "-ec", script], { cwd });
    assert.equal(code, 0, stderr);
    return stdout;
  };
  await sh(`git init -q; mkdir sub; seq 20 > long; echo a > a; echo gone > gone; echo s > sub/tool
    git add -A; git commit -qm first; echo stashed >> a; git stash -q
    echo staged > staged; git add staged; echo unstaged >> a; echo untracked > untracked; echo x > ignored`);
  const argsFor = (args, agent, upstream = NOWHERE) => [
    ...["best-of", ...args, "--anthropic-upstream", upstream, "--openai-upstream", upstream],
    ...["--", "sh", "-ec", agent],
  ];
  return {
    ...box,
    cwd,
    sh,
    argsFor,
    async bestOf(args, agent, { upstream, ...options } = {}) {
      const result = await box.cliff(argsFor([...args, "--json"], agent, upstream), {
        cwd,
        ...options,
      });
      assert.ok(result.stdout, result.stderr);
      return { ...result, ...JSON.parse(result.stdout) };
    },
  };
}

/** A script that prints the bytes, mode and owner of every file and link below the current folder. */
export const FILES = `{
  find . -name .git -prune -o ! -type d -printf '%p %y %m %U:%G %l\\0'
  find . -name .git -prune -o -type f -exec sha1sum -z {} +
} | sort -z | cat -v | sed 's/\\^@/\\n/g'`;

/** The same with the folders, and with the inodes and times that show a file was not rewritten. */
export const EVERYTHING = `${FILES}
  find . -name .git -prune -o -type d -printf '%p %m\\n' -o -printf '%p %i %T@\\n' | sort | cat -v`;
