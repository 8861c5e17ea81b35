// The parts that `cliff web` and `replay --html` share. `html` escapes all that it is given.

import { html } from "hono/html";

export type Html = ReturnType<typeof html>;

export interface PageTable {
  title: string;
  heading: string[];
  rows: string[][];
  /** For each row, the share from 0 to 1 that a bar beside it should show. */
  bars?: number[];
  /** For each row, where its name leads. */
  links?: string[];
  /** Lines of small print under it. */
  notes?: string[];
}

/** A bar filled to a share from 0 to 1. It is SVG because a strict policy forbids inline styles. */
export function bar(share = 0): Html {
  const width = (100 * Math.min(1, share || 0)).toFixed(1);
  return html`
    <svg class="bar" aria-hidden="true">
      <rect width="${width}%" height="100%" />
    </svg>
  `;
}

/** A table in a card. One with many columns takes a whole row of a `grid`. */
export function tableCard({ title, heading, rows, bars, links, notes }: PageTable): Html {
  // deno-fmt-ignore
  return html`<section class="card ${heading.length > 4 ? "wide" : ""}"><h2>${title}</h2><div class="scroll"><table>
<tr>${heading.map((cell) => html`<th>${cell}</th>`)}${bars && html`<td></td>`}</tr>
${rows.map(([name, ...cells], at) =>
  html`<tr><th scope="row">${links ? html`<a href="${links[at]}">${name}</a>` : name}</th>${cells.map((cell, column) => html`<td data-label="${heading[column + 1]}">${cell}</td>`)}${
    bars && html`<td class="share">${bar(bars[at])}</td>`}</tr>`)}
</table></div>${notes?.map((note) => html`<p><small>${note}</small></p>`)}</section>`;
}

/** A chart's key: each label by the class of its swatch. */
export function legend(labels: Record<string, string>): Html {
  const entries = Object.entries(labels)
    .map(([swatch, label]) => html`<span><i class="${swatch}"></i>${label}</span>`);
  return html`<span class="legend">${entries}</span>`;
}
