import assert from "node:assert/strict";
import { PAPER, partsOf } from "./interpreted.ts";

const IMAGE = { kind: "attachment", label: "image", tokens: 9, encodedChars: 9 };
const RESULT = { kind: "result", id: "1", text: "Binary content provided" };
const typed = (name) => [
  "<local-command-caveat>Caveat</local-command-caveat>",
  `<command-name>/${name}</command-name>\n  <command-message>${name}</command-message>\n  <command-args></command-args>`,
  "<local-command-stdout>Done</local-command-stdout>",
];
const outline = (parts) => parts.map(({ kind, source, path }) => [source, path ?? kind]);

Deno.test("a housekeeping command leaves nothing, and the rest keeps its sources", () => {
  assert.deepEqual(outline(partsOf([...typed("exit"), ...typed("copy"), "Go on."])), [[
    6,
    "human",
  ]]);
  assert.equal(partsOf(typed("exit"), PAPER).length, 3);
});

Deno.test("other commands stay, and so does the user's own of a built-in's name", () => {
  assert.equal(partsOf(typed("plan"))[1].text, "/plan");
  const own = "<command-message>status</command-message>\n<command-name>/status</command-name>";
  assert.equal(partsOf([own])[0].text, "/status");
});

Deno.test("every part names the block that it came from", () => {
  const parts = partsOf([RESULT, "<system-reminder>Hm.</system-reminder>\nGo on."]);
  assert.deepEqual(outline(parts), [[0, "result"], [1, "note"], [1, "human"]]);
});

Deno.test("a caption becomes its attachment's path", () => {
  const claude = ["Look.", IMAGE, IMAGE, "[Image: source: /a.png]", "[Image: source: /b c.png]"];
  assert.deepEqual(outline(partsOf(claude)), [[0, "human"], [1, "/a.png"], [2, "/b c.png"]]);
  const codex = ['<image name=[Image #1] path="/a.png">', IMAGE, "</image>", "Look."];
  assert.deepEqual(outline(partsOf(codex)), [[1, "/a.png"], [3, "human"]]);
  assert.equal(partsOf(claude, PAPER).length, claude.length);
});

Deno.test("a caption that could be either image's is given to neither", () => {
  const parts = partsOf([IMAGE, IMAGE, "[Image: source: /a.png]"]);
  assert.deepEqual(outline(parts), [[0, "attachment"], [1, "attachment"], [2, "note"]]);
});

Deno.test("only what the user attached is the user's", () => {
  const isUsers = (blocks, settings) => partsOf(blocks, settings).some((part) => part.isUsers);
  assert.ok(isUsers([IMAGE]));
  assert.ok(isUsers([RESULT, IMAGE, "Like this."]));
  assert.ok(!isUsers([RESULT, IMAGE]));
  assert.ok(!isUsers([RESULT, { ...IMAGE, inResult: true }, "Go on."]));
  assert.ok(!isUsers(["Attached image(s) from tool result:", IMAGE, IMAGE]));
  assert.ok(!isUsers([IMAGE], PAPER));
});
