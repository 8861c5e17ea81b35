import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EVERYTHING, FILES, project } from "./project.ts";

// Names and contents are formats for printf, so that they can hold any byte.
const part = fc.constantFrom("p", "p", "q", "caf\\351", '-it\\047s "é"\\n*');
const path = fc.array(part, { minLength: 1, maxLength: 2 })
  .map((parts) => `"$(printf './${parts.join("/")}')"`);
const content = fc.constantFrom(
  "",
  "code\\noutput 1\\n",
  "dos\\r\\nunix\\n",
  "no end",
  "$Id: mine $\\n",
  "\\376\\377\\0a\\0\\n",
  "\\0\\377",
);
const mode = fc.constantFrom("644", "600", "755", "700", "664");

/** Each step makes room for itself, so files, links and folders take each other's places. */
const HELPERS = `
  room() { up=\${1%/*}; if [ -L "$up" ] || [ ! -d "$up" ]; then rm -f "$up"; mkdir "$up"; fi; }
  plain() { room "$1"; [ -f "$1" ] && [ ! -L "$1" ]; }
  write() { plain "$1" || { rm -rf "$1"; : > "$1"; chmod "$3" "$1"; }; printf "$2" > "$1"; }
  append() { plain "$1" || rm -rf "$1"; printf "$2" >> "$1"; }
  link() { room "$1"; rm -rf "$1"; ln -s "$2" "$1"; }
  folder() { room "$1"; rm -rf "$1"; mkdir "$1"; }
  delete() { room "$1"; rm -rf "$1"; }
  private() { if plain "$1"; then chmod go= "$1"; fi; }
  rename() { if plain "$1"; then mv "$1" held; delete "$2"; mv held "$2"; private "$2"; fi; }
`;
const call = (name, ...args) => fc.tuple(...args).map((words) => [name, ...words].join(" "));
const quoted = content.map((text) => `'${text}'`);
const makesOrRemoves = (modes) => [
  { weight: 4, arbitrary: call("write", path, quoted, modes) },
  call("link", path, fc.constantFrom("sub", "p", "../a", "nowhere")),
  call("folder", path),
  call("delete", path),
];
const steps = (...kinds) =>
  fc.array(fc.oneof(...kinds), { minLength: 3, maxLength: 8 }).map((all) => all.join("\n"));
const userSteps = steps(...makesOrRemoves(mode));
// An attempt may not open a file to others, which is tested by example.
const agentSteps = steps(
  ...makesOrRemoves(fc.constantFrom("600", "700")),
  call("private", path),
  call("rename", path, path),
  { weight: 3, arbitrary: call("plain", path).chain(appendingIfPlain) },
);
function appendingIfPlain(test) {
  return quoted.map((text) => `if ${test}; then ${test.replace("plain", "append")} ${text}; fi`);
}

const attributes = fc.subarray(
  ["filter=strip", "text=auto", "eol=crlf", "ident", "working-tree-encoding=UTF-16", "diff"],
);
const settings = fc.subarray(["core.safecrlf true", "core.autocrlf true", "core.fileMode false"]);

/** What the user does while the attempt runs, to make the apply fail at some stage. */
const OBSTACLES = {
  none: "",
  conflict: "echo user > gone",
  // Its name sorts last, so all the other files have been moved by then.
  halfWay: "mkdir ü; echo mine > ü/ignored",
};
const obstacle = fc.constantFrom("none", "none", "none", "conflict", "halfWay");

const scenario = fc.record({
  committed: userSteps,
  uncommitted: userSteps,
  edits: agentSteps,
  attributes,
  settings,
  obstacle,
});

async function check({ committed, uncommitted, edits, attributes, settings, obstacle }) {
  await using repo = await project();
  await repo.sh(`${HELPERS}
    ${committed}
    git add -A; git commit -qm odd
    ${uncommitted}
    git config filter.strip.clean 'sed /^output/d'; git config filter.strip.smudge 'sed s/code/CODE/'
    echo '* ${attributes.join(" ")}' > .gitattributes
    ${settings.map((setting) => `git config ${setting}`).join("\n")}`);
  const withoutIgnored = (listing) => listing.replace(/^.*\.\/ignored.*\n/gm, "");
  const before = await repo.sh(FILES);
  const agent = `${HELPERS}
    ${FILES} > ~/start
    ${edits}
    rm gone; echo new > ü; echo built > ignored
    ${FILES} > ~/end
    cd ~/repo; ${OBSTACLES[obstacle]}
    { ${EVERYTHING}; cksum .git/index; } > ~/meanwhile`;
  const { applied, stderr, attempts } = await repo.bestOf(["1", "--apply"], agent);

  assert.equal(attempts[0].outcome, "usable", Deno.readTextFileSync(attempts[0].log));
  assert.equal(repo.read("start"), withoutIgnored(before));
  assert.equal(applied, obstacle === "none", stderr);
  if (applied) {
    assert.equal(withoutIgnored(await repo.sh(FILES)), withoutIgnored(repo.read("end")));
    assert.equal(repo.read("repo/ignored"), "x\n");
  } else {
    assert.equal(await repo.sh(`${EVERYTHING}; cksum .git/index`), repo.read("meanwhile"));
  }
}

Deno.test("after --apply the tree equals the attempt's, or else exactly what it was", async () => {
  const met = new Set();
  const property = fc.asyncProperty(scenario, (chosen) => {
    met.add(chosen.obstacle);
    return check(chosen);
  });
  await fc.assert(property, { seed: 11, numRuns: 15, endOnFailure: true });
  assert.deepEqual(met, new Set(Object.keys(OBSTACLES)));
});
