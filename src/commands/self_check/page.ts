import { ok } from "node:assert/strict";
import { storePath } from "../../core/store/database.ts";
import { Access } from "../web/access.ts";
import { application } from "../web/server.ts";
import { Sources } from "../web/sources.ts";

/** A file that the page names, in a tag or its import map, or that one of its scripts imports. */
const REFERENCE = /(?:"|\bfrom "\.)(\/[\w-]+\.(?:js|css|svg))"/g;
/** What shows that a library was embedded, since cliff adds text of its own to its file. */
const LIBRARIES = {
  "/uplot.js": "var uPlot",
  "/style.css": ".u-legend",
  "/morphdom.js": "morphdom",
};

/** Fetches the page of `cliff web`, and every file that a browser would go on to fetch. */
export async function page(): Promise<void> {
  const sources = new Sources(() => Promise.resolve([]), storePath(undefined));
  const app = application(sources, new Access());
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => app.fetch(request),
  );
  const files = new Map([["/", ""]]);
  for (const path of files.keys()) {
    const response = await fetch(`http://127.0.0.1:${server.addr.port}${path}`);
    const text = await response.text();
    ok(response.ok && text.trim(), `${path} is missing or empty`);
    files.set(path, text);
    for (const [, next = ""] of text.matchAll(REFERENCE)) files.getOrInsert(next, "");
  }
  for (const [path, sign] of Object.entries(LIBRARIES)) {
    ok(files.get(path)?.includes(sign), `${path} lacks its library`);
  }
}
