import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { anchorsIn, linksIn } from "./markdown.ts";

const ROOT = new URL("../../", import.meta.url);
const DOCS = readdirSync(new URL("docs", ROOT)).filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const read = (page) => Deno.readTextFileSync(new URL(page, ROOT));

function resolves(link, page) {
  const target = new URL(link, new URL(page, ROOT));
  if (target.protocol !== "file:") return true;
  if (!target.href.startsWith(ROOT.href) || !existsSync(target)) return false;
  const anchor = decodeURIComponent(target.hash.slice(1));
  return !anchor || anchorsIn(read(target)).includes(anchor);
}

Deno.test("every relative link in the manual leads to a file, and to a heading there", () => {
  const broken = ["README.md", ...DOCS].flatMap((page) =>
    linksIn(read(page)).filter((link) => !resolves(link, page)).map((link) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the README links to every page of the manual", () => {
  const linked = linksIn(read("README.md"));
  assert.deepEqual(DOCS.filter((page) => !linked.includes(page)), []);
});
