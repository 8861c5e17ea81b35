// best-of never costs the user a byte, nor an attempt its work.

import assert from "node:assert/strict";
import { EVERYTHING, FILES, project } from "./project.ts";

const LATIN = `"$(printf 'caf\\351')"`;

/** The attempt starts with the user's very files, and the user ends with the attempt's. */
async function assertRoundTrip(prepare, edit) {
  await using repo = await project();
  await repo.sh(`rm ignored; ${prepare}`);
  const before = await repo.sh(FILES);
  const agent = `${FILES} > ~/start; ${edit}; ${FILES} > ~/end`;
  const { applied, stderr } = await repo.bestOf(["1", "--apply"], agent);
  assert.ok(applied, stderr);
  assert.equal(await repo.sh(FILES), repo.read("end"));
  assert.equal(repo.read("start"), before);
}

const ROUND_TRIPS = {
  "a clean filter": [
    `git config filter.strip.clean "sed /^output/d"; echo 'nb filter=strip' > .gitattributes
    printf 'code\\noutput 42\\n' > nb; git add -A; git commit -qm nb`,
    "echo more >> nb",
  ],
  "a filter that needs a key under .git": [
    `git config filter.key.clean 'cat "$(git rev-parse --git-dir)/key" -'; git config filter.key.required true
    git config filter.key.smudge 'cat "$(git rev-parse --git-dir)/key" >/dev/null && tail -n +2'
    echo key > .git/key; echo 'a filter=key' > .git/info/attributes; git commit -qam key`,
    "echo more >> a",
  ],
  "mixed line ends under text=auto": [
    `echo '* text=auto' > .gitattributes; printf '1\\r\\n2\\n' > mixed`,
    `printf '3\\r\\n' >> mixed`,
  ],
  "a new CRLF file under core.safecrlf": [
    "git config core.safecrlf true; git config core.autocrlf input",
    `printf '1\\r\\n' > dos`,
  ],
  "ident": [`echo 'id ident' > .gitattributes; echo '$Id: mine $' > id`, "echo more >> id"],
  "working-tree-encoding": [
    `echo 'wide* working-tree-encoding=UTF-16' > .gitattributes; printf '\\376\\377\\0a\\0\\n' > wide`,
    `printf '\\0b\\0\\n' >> wide; echo narrow > wide2`,
  ],
  "a private file whose name is not UTF-8": [
    `echo 1 > ${LATIN}; chmod 600 ${LATIN}`,
    `echo 2 >> ${LATIN}`,
  ],
  "a private file that is renamed, and one that is new": [
    "chmod 600 long",
    "mv long moved; echo k > key; chmod 600 key a",
  ],
  "a link that becomes a folder": [
    "ln -s sub link; git add link",
    "rm link; mkdir link; echo mine > link/tool",
  ],
  "a folder that becomes a link, with an empty one inside": [
    "mkdir sub/empty",
    "mv sub moved; ln -s moved sub",
  ],
};
for (const [name, [prepare, edit]] of Object.entries(ROUND_TRIPS)) {
  Deno.test(`every byte and mode survives ${name}`, () => assertRoundTrip(prepare, edit));
}

Deno.test("a failed apply leaves a file whose name is not UTF-8 as it was", async () => {
  await using repo = await project();
  await repo.sh(`echo 1 > ${LATIN}; chmod 600 ${LATIN}; echo x > sub/ignored`);
  const before = await repo.sh(EVERYTHING);
  const { code, stderr } = await repo.bestOf(
    ["1", "--apply"],
    `rm -r ${LATIN} sub; echo file > sub`,
  );
  assert.match(stderr, /nothing was touched/);
  assert.deepEqual([code, await repo.sh(EVERYTHING)], [1, before]);
});

Deno.test("an attempt cannot open a private file to others", async () => {
  await using repo = await project();
  await repo.sh("chmod 600 a long");
  await repo.bestOf(["1", "--apply"], "rm a; echo anew > a; chmod 755 long");
  assert.equal(await repo.sh("stat -c %a a long; cat a"), "600\n700\nanew\n");
});

Deno.test("root's apply leaves a file with its owner", { ignore: Deno.uid() !== 0 }, async () => {
  await using repo = await project();
  await repo.sh(`echo 1 > ${LATIN}; chown 1234:5678 a ${LATIN}`);
  assert.ok((await repo.bestOf(["1", "--apply"], `echo 2 | tee -a a ${LATIN}`)).applied);
  assert.equal(await repo.sh(`stat -c %u:%g a ${LATIN}`), "1234:5678\n1234:5678\n");
});

Deno.test("the user's edit elsewhere in a file is kept beside the attempt's", async () => {
  await using repo = await project();
  const agent = `sed -i 's/^20$/agent/' long; sed -i 's/^1$/user/' ~/repo/long`;
  assert.ok((await repo.bestOf(["1", "--apply"], agent)).applied);
  assert.match(repo.read("repo/long"), /^user\n2\n[^]*\n19\nagent\n$/);
});

Deno.test("a file that the user saves in the middle of an apply is not lost", async () => {
  await using repo = await project();
  const saveAfterPatching = `#!/bin/sh
    /usr/bin/git "$@" || exit
    case " $* " in *" apply "*) echo saved > ~/repo/a;; esac`;
  repo.write("bin/git", saveAfterPatching, 0o755);
  const { applied, stderr } = await repo.bestOf(["1", "--apply"], "echo more | tee -a a long", {
    env: { PATH: `${repo.home}/bin:/usr/bin:/bin` },
  });
  assert.match(stderr, /nothing was touched[^]*a changed meanwhile/);
  assert.deepEqual([applied, await repo.sh("cat a; tail -1 long")], [false, "saved\n20\n"]);
});

Deno.test("if no patch can be made, the attempt's files are kept and their place is printed", async () => {
  await using repo = await project();
  const { code, stderr, attempts: [{ outcome, patch, kept }] } = await repo.bestOf(
    ["1", "--apply"],
    "echo work > f; echo 'git refuses this name' > .GIT",
  );
  assert.deepEqual([code, outcome, patch], [1, "failed", null]);
  assert.ok(stderr.includes(`Its files: ${kept}`), stderr);
  assert.equal(Deno.readTextFileSync(`${kept}/f`), "work\n");
});

Deno.test("an attempt has the files outside a sparse checkout, and a clean status for them", async () => {
  await using repo = await project();
  await repo.sh("git sparse-checkout set --sparse-index other; test ! -e sub");
  const agent = `test -s sub/tool; test -z "$(git status --porcelain sub)"; echo x > f`;
  const { applied, attempts } = await repo.bestOf(["1", "--apply"], agent);
  assert.deepEqual([applied, attempts[0].files], [true, 1]);
});
