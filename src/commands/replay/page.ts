// The report as one page with no script and no outside resource. `html` escapes all that it is given.

import { html, raw } from "hono/html";
import { peaks } from "../../base/terminal/chart.ts";
import { brief, counted, whole } from "../../base/terminal/format.ts";
import look from "../page/look.css" with { type: "text" };
import { legend, tableCard } from "../page/parts.ts";
import type { Replayed } from "./replay.ts";
import { nameOf, type Report } from "./report.ts";

const CHART_POINTS = 800;

export async function asPage(report: Report): Promise<string> {
  const policy = "default-src 'none'; style-src 'unsafe-inline'";
  const [largest, ...others] = report.conversations;
  // deno-fmt-ignore
  return String(await html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cliff replay</title>
<style>${raw(STYLE)}</style>
<h1>cliff replay</h1>
<p class="quiet">${report.headline}</p>
<p class="card">This page holds text from your transcripts, in the summaries. Read it before you share it.</p>
${largest && conversation(largest, true)}
<p class="card advice">${report.recommendation}</p>
<div class="grid">${report.tables.map(tableCard)}</div>
<ul class="quiet">${report.notes.map((note) => html`<li>${note}</li>`)}</ul>
${others.length > 0 ? tableCard(report.list) : ""}
${others.map((it) => conversation(it, false))}
</html>`);
}

function conversation(it: Replayed, isOpen: boolean) {
  const { before, after } = it;
  // deno-fmt-ignore
  const cliffs = after.cuts.map(({ request, reason, summary }, index) =>
    html`<details class="cliff"><summary>Cliff ${index + 1}${reason && ` (${reason})`}, request ${request + 1}: ${
      whole(after.sizes[request] ?? 0)} tokens instead of ${whole(before.sizes[request] ?? 0)
    }</summary><pre>${summary}</pre></details>`);
  // deno-fmt-ignore
  return html`<details class="card conversation" ${isOpen ? "open" : ""}>
<summary><b>${nameOf(it)}</b> <span class="quiet">${it.model} · ${counted(it.steps, "step")}</span></summary>
${chart(it)}
${cliffs.length > 0 ? html`<details><summary>${counted(cliffs.length, "cliff")}: read what the model would have seen</summary>${cliffs}</details>` : ""}
</details>`;
}

/** The plot stretches, so its labels are HTML around it and keep their size on a phone. */
function chart({ before, after, threshold, timing }: Replayed) {
  const top = Math.max(before.peak, after.peak, 1);
  const area = (sizes: number[]) => {
    const points = peaks(sizes, CHART_POINTS);
    const x = (at: number) => (1000 * at / points.length).toFixed(1);
    const y = (size: number) => (100 - 100 * size / top).toFixed(1);
    return `M0,100${points.map((size, at) => `V${y(size)}H${x(at + 1)}`).join("")}V100`;
  };
  const level = (tokens: number) => `bottom:${(100 * tokens / top).toFixed(1)}%`;
  // deno-fmt-ignore
  return html`<figure><div class="plot">
<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="Input tokens in each request">
<path class="without" d="${area(before.sizes)}"/><path class="with" d="${area(after.sizes)}"/></svg>
<span style="${level(top)}">${brief(top)} tokens</span>
${threshold < top * 0.9 ? html`<span style="${level(threshold)}">${timing === "auto" ? "ceiling" : "threshold"} ${brief(threshold)}</span>` : ""}
</div><figcaption>${legend({ without: "without cliff", with: "with cliff" })}
<span>requests 1 to ${whole(after.requests)}</span></figcaption></figure>`;
}

/** The replay page's style sheet: the shared look, and what a chart with no script needs. */
const STYLE = `${look}
.cliff { margin-left: 1.2rem; }
.plot { position: relative; margin-top: 1.8rem; }
.plot svg { display: block; width: 100%; height: 15rem; background: none; }
.plot .without { fill-opacity: .4; }
.plot .with { fill-opacity: .35; stroke: var(--accent); stroke-width: 1.5; vector-effect: non-scaling-stroke; }
.plot span { position: absolute; left: 0; right: 0; font-size: 13px; border-bottom: 1px dashed var(--quiet); }
`;
