// The page's fixed files. They are imported as text, so a bundle carries them.

import { createHash } from "node:crypto";
import morphdom from "morphdom/dist/morphdom-esm.js" with { type: "text" };
import uplot from "uplot/dist/uPlot.iife.min.js" with { type: "text" };
import uplotStyle from "uplot/dist/uPlot.min.css" with { type: "text" };
import look from "../page/look.css" with { type: "text" };
import charts from "./browser/charts.js" with { type: "text" };
import icon from "./browser/icon.svg" with { type: "text" };
import index from "./browser/index.html" with { type: "text" };
import keys from "./browser/keys.js" with { type: "text" };
import main from "./browser/main.js" with { type: "text" };
import reading from "./browser/reading.js" with { type: "text" };
import session from "./browser/session.js" with { type: "text" };
import style from "./browser/style.css" with { type: "text" };

const IMPORT_MAP = JSON.stringify({ imports: { morphdom: "/morphdom.js", uplot: "/uplot.js" } });

/** Only these files run, and nothing is fetched from anywhere else. */
export const POLICY = [
  "default-src 'none'",
  `script-src 'self' 'sha256-${createHash("sha256").update(IMPORT_MAP).digest("base64")}'`,
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const script = (text: string) => ({ type: "text/javascript", text });

export const ASSETS: Record<string, { type: string; text: string }> = {
  "/": {
    type: "text/html",
    text: index.replace("<!-- import map -->", `<script type="importmap">${IMPORT_MAP}</script>`),
  },
  "/icon.svg": { type: "image/svg+xml", text: icon },
  "/style.css": { type: "text/css", text: [uplotStyle, look, style].join("\n") },
  "/main.js": script(main),
  "/charts.js": script(charts),
  "/keys.js": script(keys),
  "/reading.js": script(reading),
  "/session.js": script(session),
  "/morphdom.js": script(morphdom),
  // Its minified build is a third of the size, but is no module.
  "/uplot.js": script(`${uplot}\nexport default uPlot;`),
};
