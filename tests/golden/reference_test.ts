// The Reference's table of settings is made from the program's own.

import assert from "node:assert/strict";
import {
  defaultInWords,
  fileKey,
  SETTING_LIST,
  variableFor,
} from "../../src/core/settings/table.ts";
import { markdownTable } from "../support/markdown.ts";

const PAGE = new URL("../../docs/reference.md", import.meta.url);
const HEADINGS = ["Flag", "Variable", "Default", "Meaning"];
const TABLE = /^\| Flag +\| Variable +\|.*\n(?:\|.*\n)+/m;

const code = (text) => text ? `\`${text}\`` : "";
const withFlagsAsCode = (text) => text.replace(/--[a-z-]+/g, code);

function rowOf([key, setting]) {
  const isSwitch = typeof setting.default === "boolean";
  return [
    setting.flag ? code(setting.flag) : `none; ${code(fileKey(key))} in the file`,
    code(variableFor(setting)),
    isSwitch ? "" : withFlagsAsCode(defaultInWords(setting)),
    withFlagsAsCode(setting.help),
  ];
}

Deno.test("the Reference has each setting's flag, variable, default and help", () => {
  const page = Deno.readTextFileSync(PAGE);
  const table = markdownTable(HEADINGS, SETTING_LIST.map(rowOf));
  assert.match(page, TABLE);
  if (Deno.args.includes("--update")) {
    return Deno.writeTextFileSync(PAGE, page.replace(TABLE, () => table));
  }
  assert.equal(page.match(TABLE)[0], table, "docs/reference.md differs: run `deno task golden`");
});
