import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { INSTRUCTION, TRANSCRIPTS } from "../support/transcripts.ts";

/** Runs inside a frame around the page, at one width, and leaves what it found as the document. */
const probe = (width) =>
  `<iframe src="page.html" width="${width}" height="900" onload="
    const page = this.contentDocument, style = this.contentWindow.getComputedStyle(page.body);
    const summary = page.querySelector('pre'), hiddenAtFirst = !summary.checkVisibility();
    page.querySelectorAll('details:not([open]) > summary').forEach((it) => it.click());
    document.body.textContent = encodeURIComponent(JSON.stringify({
      title: page.title, text: page.body.innerText, background: style.backgroundColor, hiddenAtFirst,
      overflows: page.documentElement.scrollWidth > ${width},
      chart: page.querySelector('path.with').getBoundingClientRect().width,
      foreign: page.querySelectorAll('script, img, link, pre *').length,
    }))"></iframe>`;

Deno.test("the page shows its chart and opens its summaries as text, wide and narrow, light and dark", async () => {
  await using box = scratch();
  const file = box.write("<img src=x>.jsonl", TRANSCRIPTS["Claude Code"](40));
  await box.cliff(["replay", "--threshold", "16k", "--compare", "--html", "page.html", file]);
  const backgrounds = [];
  for (const [width, scheme] of [[1200, 1], [360, 0]]) {
    const { stdout } = await box.exec([
      ...[
        "unshare",
        "--map-root-user",
        "--net",
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
      ],
      ...[
        "--allow-file-access-from-files",
        `--blink-settings=preferredColorScheme=${scheme}`,
        "--dump-dom",
      ],
      `file://${box.write("probe.html", probe(width))}`,
    ]);
    const { text, chart, background, ...rest } = JSON.parse(
      decodeURIComponent(stdout.match(/%7B[^<]*/)),
    );
    assert.deepEqual(rest, {
      title: "cliff replay",
      hiddenAtFirst: true,
      overflows: false,
      foreign: 0,
    });
    for (
      const shown of [
        INSTRUCTION,
        "<img src=x>",
        "holds text from",
        "sliding window",
        "Where the tokens go",
        "blind edits",
        "Cliff 1 (size)",
      ]
    ) {
      assert.ok(text.includes(shown), shown);
    }
    assert.ok(chart > width / 2);
    backgrounds.push(background);
  }
  assert.notEqual(...backgrounds);
});
