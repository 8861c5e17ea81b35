// The report as one page with no script and no outside resource. `html` escapes all that it is given.

import { html, raw } from "hono/html";
import { peaks } from "../../base/terminal/chart.ts";
import { brief, counted, whole } from "../../base/terminal/format.ts";
import { printable, printableLines } from "../../base/terminal/printable.ts";
import { reasonInWords } from "../../core/tally/figures.ts";
import look from "../page/look.css" with { type: "text" };
import { legend, tableCard } from "../page/parts.ts";
import type { Details } from "./details.ts";
import type { Run } from "./play.ts";
import type { Replayed } from "./replay.ts";
import { nameOf, type Report } from "./report.ts";
import type { Verdict } from "./verdict.ts";

const CHART_POINTS = 800;

const anchorOf = (index: number) => `conversation-${index + 1}`;

export async function asPage(
  { verdict, conversations, list }: Report,
  details: Details,
): Promise<string> {
  const policy = "default-src 'none'; style-src 'unsafe-inline'";
  const links = conversations.map((_, index) => `#${anchorOf(index)}`);
  // deno-fmt-ignore
  return String(await html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cliff replay</title>
<style>${raw(STYLE)}</style>
${verdictCards(verdict)}
<div id="conversations">${tableCard({ ...list, links })}</div>
${detailCards(details)}
<p class="quiet">This page holds text from your transcripts. Read it before you share it.</p>
${conversations.map(conversation)}
</html>`);
}

function verdictCards({ headline, bill, paragraphs, next }: Verdict) {
  // deno-fmt-ignore
  return html`<h1>${headline}</h1>
<div class="grid">${tableCard(bill)}
<section class="card advice">${paragraphs.map((text) => html`<p>${text}</p>`)}
<p>${next.advice}</p><pre>${next.commands.join("\n")}</pre></section></div>`;
}

function detailCards({ tables, recommendation, notes }: Details) {
  if (tables.length === 0) return "";
  // deno-fmt-ignore
  return html`<div class="grid">${tables.map(tableCard)}</div>
${recommendation && html`<p class="card advice">${recommendation}</p>`}
<ul class="quiet">${notes.map((note) => html`<li>${note}</li>`)}</ul>`;
}

function conversation(it: Replayed, index: number) {
  const { cuts } = it.after;
  const facts = [it.model, counted(it.steps, "step"), counted(cuts.length, "cliff")].filter(
    Boolean,
  );
  // deno-fmt-ignore
  return html`<section class="card conversation" id="${anchorOf(index)}">
<h2>${nameOf(it)}</h2>
<p class="quiet">${printable(facts.join(" · "))} · <a href="#conversations">back to the list</a></p>
${chart(it)}
${cuts.length > 0 ? html`<h3>What the model would have seen</h3>${cuts.map((cut, at) => cliff(it, cut, at))}` : ""}
</section>`;
}

function cliff(
  { before, after, seen }: Replayed,
  { request, reason }: Run["cuts"][number],
  index: number,
) {
  const [sent, uncut] = [after, before].map(({ sizes }) => brief(sizes[request] ?? 0));
  // deno-fmt-ignore
  return html`<details><summary>Cliff ${index + 1}${reason && ` (${reasonInWords(reason)})`}, at request ${
    request + 1}: ${sent} tokens instead of ${uncut}</summary>
${seen[index]?.map(({ title, text }) => html`<h4>${title}</h4><pre tabindex="0">${harmless(text)}</pre>`)}
</details>`;
}

function harmless(text: string): string {
  return printableLines(text.replaceAll("\t", "    ").replaceAll("\r\n", "\n"));
}

/** The plot stretches, so its labels are HTML around it and keep their size on a phone. */
function chart({ before, after, threshold }: Replayed) {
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
${threshold < top * 0.9 ? html`<span style="${level(threshold)}">threshold ${brief(threshold)}</span>` : ""}
</div><figcaption>${legend({ without: "without cliff", with: "with cliff" })}
<span>requests 1 to ${whole(after.requests)}</span></figcaption></figure>`;
}

/** The replay page's style sheet: the shared look, and what a chart with no script needs. */
const STYLE = `${look}
h1 { margin: .6rem 0 1rem; }
h3, h4 { margin: .8rem 0 .2rem; font-size: inherit; }
.advice p, .conversation p { margin: 0 0 .5rem; }
.conversation pre { max-height: 20rem; }
th[scope] { white-space: pre-wrap; }
#conversations .scroll { max-height: 26rem; }
@media (max-width: 32rem) {
  table { font-size: 13px; }
  th, td { padding-inline: .3rem; }
  /* The money must stay in view, and each conversation's own card has its steps and cliffs. */
  #conversations tr > :is(:nth-child(2), :nth-child(3)) { display: none; }
}
.plot { position: relative; margin-top: 1.8rem; }
.plot svg { display: block; width: 100%; height: 11rem; background: none; }
.plot .without { fill-opacity: .4; }
.plot .with { fill-opacity: .35; stroke: var(--accent); stroke-width: 1.5; vector-effect: non-scaling-stroke; }
.plot span { position: absolute; left: 0; right: 0; font-size: 13px; border-bottom: 1px dashed var(--quiet); }
`;
