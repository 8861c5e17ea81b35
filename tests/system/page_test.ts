import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { scratch } from "../support/cliff.ts";
import { INSTRUCTION, TRANSCRIPTS } from "../support/transcripts.ts";

async function launch(box) {
  const env = { PATH: Deno.env.get("PATH") };
  const found = await box.exec(["sh", "-c", "command -v chromium"], { env });
  const browser = await chromium.launch({
    executablePath: found.stdout.trim(),
    chromiumSandbox: Deno.uid() !== 0,
    args: ["--disable-background-networking"],
    env: { HOME: box.home, PATH: "/usr/bin:/bin" },
  });
  return { browser, [Symbol.asyncDispose]: () => browser.close() };
}

Deno.test("the page gives the verdict, and leads to what the model would have seen, wide and narrow", async () => {
  await using box = scratch();
  const files = [
    box.write("first.jsonl", TRANSCRIPTS.Codex(90)),
    box.write("<img src=x>.jsonl", TRANSCRIPTS["Claude Code"](20)),
  ];
  const flags = ["--threshold", "16k", "--compare", "--html", "page.html"];
  const { stdout } = await box.cliff(["replay", ...flags, ...files]);
  await using chrome = await launch(box);
  const backgrounds = [];
  for (const [width, colorScheme] of [[1280, "light"], [375, "dark"]]) {
    const viewport = { width, height: 800 };
    const page = await chrome.browser.newPage({ viewport, colorScheme, offline: true });
    await page.goto(`file://${box.home}/page.html`);
    const text = await page.innerText("body");
    assert.equal(text.split("\n")[0], stdout.split("\n")[0]);
    assert.match(text, /whole bill[^]*cliff run [^]*sliding window[^]*holds text from/);
    const change = await page.locator("#conversations td").last().boundingBox();
    assert.ok(change.x + change.width <= width, "the last figure of a row is in view");

    await page.getByRole("link", { name: "<img src=x>.jsonl" }).click();
    const target = page.locator(":target");
    assert.equal(await target.locator("h2").innerText(), "<img src=x>.jsonl");
    assert.ok((await target.locator("path.with").boundingBox()).width > width / 2);
    assert.equal(await target.locator("pre:visible").count(), 0);
    await target.locator("summary").last().click();
    assert.deepEqual(
      await target.locator("h4:visible").allInnerTexts(),
      ["The task", "The summary", "The recent turns"],
    );
    const [task, summary, recent] = await target.locator("pre:visible").allInnerTexts();
    assert.match(task, /^\[user\]\n./);
    assert.ok(summary.includes(INSTRUCTION));
    assert.match(recent, /\[call to \w+\]\n[^{][^]*\[result\]/);

    assert.equal(await page.locator("script, img, link, pre *").count(), 0);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
    backgrounds.push(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
  }
  assert.notEqual(...backgrounds);
});
