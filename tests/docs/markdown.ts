// What the tests of the manual need to read of Markdown.

const FENCE = /^ *```(\w*)\n([^]*?)^ *```$/gm;

/** Each fenced block's language and text. */
export const codeBlocks = (page) =>
  [...page.matchAll(FENCE)].map(([, language, text]) => ({ language, text }));

export const withoutBlocks = (page) => page.replace(FENCE, "");

/** Where each link and picture points, but for those that are only shown as code. */
export function linksIn(page) {
  const prose = withoutBlocks(page).replace(/`[^`]*`/g, "code");
  return [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: (\S+)/gm)]
    .map(([, inline, defined]) => inline ?? defined);
}

/** The anchors that GitHub gives a page's headings. A repeated one gets a number. */
export function anchorsIn(page) {
  const seen = new Map();
  return [...withoutBlocks(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => {
    const words = heading.replace(/\]\([^)]*\)/g, "").toLowerCase();
    const anchor = words.replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
    const repeats = seen.get(anchor) ?? 0;
    seen.set(anchor, repeats + 1);
    return repeats ? `${anchor}-${repeats}` : anchor;
  });
}
