// The page as someone reads it: searching, telling conversations apart, and being left in peace.

import assert from "node:assert/strict";
import { browse, sees } from "../web/browser.ts";
import { CLAUDE, inFolder, stop, webRig } from "../web/rig.ts";

const SESSION = { ...CLAUDE, "x-claude-code-session-id": "one" };
const lines = (count) => Array.from({ length: count }, (_, at) => `line ${at}`).join("\n");

/** A proxy that has had `talk`, and a page that is open on it. */
async function reading(talk, flags?) {
  await using stack = new AsyncDisposableStack();
  const rig = stack.use(webRig());
  const [proxy, web] = await Promise.all([rig.serve(flags), rig.web()]);
  const browser = stack.use(await browse(rig));
  await proxy.send(talk, {}, SESSION);
  const page = await browser.open(web.address);
  const kept = stack.move();
  return { rig, proxy, page, browser, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** Whether the element is what a click on its middle would reach. */
const isInSight = (element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return document.elementFromPoint(x + width / 2, y + height / 2) === element;
};

Deno.test("search says whether the model has a text, and scrolls to it; all fits a phone", async () => {
  const name = `mcp__server__${"a_very_long_name".repeat(4)}`;
  const result = `${lines(400)}\n\x1b[31mred\x1b[0m needle \u202egnp.exe\n\tindented`;
  const talk = inFolder("/work/app", { tools: [{ name, description: "Looks it up." }] })
    .step({ calls: [{ result }] }).steps(14)
    .step({ calls: [{ name, input: { command: 'echo "quoted"\nls' } }] });
  await using it = await reading(talk);
  const { page } = it;
  await page.locator("article h2 a").click();
  const find = async (query, verdict, side) => {
    await page.locator("#search").fill(query);
    const item = page.locator(`${side} details`, {
      has: page.locator("summary mark", { hasText: query }),
    });
    await item.first().locator("summary").click();
    await sees(page, verdict);
    const mark = item.locator("pre mark");
    await mark.waitFor();
    assert.ok(await mark.evaluate(isInSight), query);
    return await item.first().locator("pre").textContent();
  };
  await find("Shell: sh", "The model has this text", "#kept");
  await find("These are excerpts", "The model has this text", "#kept");
  const call = await find('"quoted"', "The model has this text", "#kept");
  assert.equal(call, 'command:\necho "quoted"\nls');
  const output = await find("red needle", "It was dropped", "#dropped");
  assert.ok(output.endsWith("\nred needle \ufffdgnp.exe\n\tindented"));

  await page.locator("#search").fill("");
  const summary = page.locator("#written-summary");
  await summary.locator("summary").click();
  const before = await summary.locator("pre").textContent();
  await it.proxy.send(talk.steps(14, { text: "Later work." }), {}, SESSION);
  assert.equal(await summary.locator(".replaced").textContent(), before);
  await summary.locator("summary").click();
  await summary.locator("pre", { hasText: "Later work." }).waitFor({ state: "attached" });

  await page.setViewportSize({ width: 375, height: 800 });
  await page.getByRole("link", { name: "What fills it" }).click();
  const row = page.locator("tr", { hasText: "a_very_long_name" }).first();
  const { x, width } = await row.locator("td").last().boundingBox();
  assert.ok(x + width <= 375);
  assert.deepEqual(it.browser.errors, []);
});

Deno.test("cards give the task and enough of the path, hold their subagents, and show trouble", async () => {
  await using it = await reading(inFolder("/work/shop/app", { task: "Mend the basket" }).step());
  const { rig, proxy, page } = it;
  const blog = inFolder("/work/blog/app", { task: "Add a feed" }).step();
  await proxy.send(blog, {}, CLAUDE);
  for (let at = 0; at < 13; at++) {
    const errand = inFolder("/work/shop/app", { task: `Errand ${at}` }).step();
    await proxy.send(errand, {}, { ...SESSION, "x-claude-code-agent-id": `agent-${at}` });
  }
  const shop = page.locator("article", { hasText: "Mend the basket" });
  await shop.getByText("13 subagents").click();
  await shop.getByRole("link", { name: "Errand 12" }).waitFor();
  assert.deepEqual(await page.locator("article h2 a").allTextContents(), ["blog/app", "shop/app"]);

  rig.provider.options.intercept = () => Response.json({ error: {} }, { status: 529 });
  await proxy.send(blog.step(), {}, CLAUDE);
  await page.locator("article", { hasText: "Add a feed" }).getByText(/1 .*error/).waitFor();
  rig.provider.options.intercept = undefined;
  await (await fetch(`${proxy.url}/v1/messages`, { method: "POST", body: "{" })).text();
  await sees(page, /passed through.*the body could not be read/);
});

Deno.test("a request, a cliff and a restart leave the open item, its scroll, selection and focus", async () => {
  const talk = inFolder("/work/app").step({ calls: [{ result: lines(400) }] });
  await using it = await reading(talk);
  const { rig, proxy, page } = it;
  await page.locator("article h2 a").click();
  await page.locator(".item summary", { hasText: "line 0" }).click();
  await page.locator("[open] > pre", { hasText: "line 399" }).evaluate((box) => {
    box.scrollIntoView({ block: "center" });
    box.scrollTop = 900;
    box.focus();
    getSelection().setBaseAndExtent(box.firstChild, 7, box.firstChild, 13);
  });
  const place = () =>
    page.locator(".item[open] > pre").evaluate((box) => ({
      scroll: box.scrollTop,
      selected: String(getSelection()),
      hasFocus: document.activeElement === box,
      isInView: box.getBoundingClientRect().top < innerHeight &&
        box.getBoundingClientRect().bottom > 0,
    }));
  const undisturbed = { scroll: 900, selected: "line 1", hasFocus: true, isInView: true };

  await proxy.send(talk.step({ text: "A later remark." }), {}, SESSION);
  await sees(page, "A later remark.");
  assert.deepEqual(await place(), undisturbed);
  // So many are dropped that it is no longer among the latest.
  await proxy.send(talk.steps(120), {}, SESSION);
  await page.locator("#dropped [open]").waitFor();
  assert.deepEqual(await place(), undisturbed);

  await stop(proxy.child);
  await sees(page, "This is how it last was");
  assert.deepEqual(await place(), undisturbed);
  await (await rig.serve()).send(talk, {}, SESSION);
  await page.locator("#stale").waitFor({ state: "hidden" });
  assert.deepEqual(await place(), undisturbed);

  // The second click comes once the button has changed.
  await page.locator("#hold").click();
  await sees(page, "Release");
  const orders = [];
  page.on("request", (request) => request.method() === "POST" && orders.push(request.url()));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.locator("#cut").click();
  await sees(page, "cliff on next request");
  assert.deepEqual(orders.map((url) => url.split("/").at(-1)), ["cut"]);

  // The address of a session from before it was resumed has another proxy's port.
  await page.goto(page.url().replace(/conversations\/\d+/, "conversations/1"));
  await page.locator(".item[open]").waitFor({ state: "detached" });
  await sees(page, "cliff on next request");
  await page.keyboard.press("Escape");
  assert.match(await page.locator("article").innerText(), /0 cliffs since the proxy started/);
});

Deno.test("in shadow mode the page says what would have happened", async () => {
  await using it = await reading(inFolder("/work/app").steps(20), [
    "--threshold",
    "8k",
    "--shadow",
  ]);
  const { page } = it;
  const claims = /^(Saved|Lost|Cliffs|Last cliff|Dropped|Tokens not sent)\b|^\d+ cliffs?\b|^saved/m;
  await sees(page, "shadow");
  assert.doesNotMatch(await page.locator("main").innerText(), claims);
  await page.locator("article h2 a").click();
  await sees(page, "Would be dropped");
  assert.doesNotMatch(await page.locator("main").innerText(), claims);
  await page.getByRole("link", { name: "What fills it" }).click();
  await sees(page, "By part");
  assert.match(await page.locator(".tiles").innerText(), /^The model would have/);
});

Deno.test("on a phone every figure in Money is in view, under its label", async () => {
  await using it = await reading(inFolder("/work/app").steps(20));
  const { page } = it;
  await page.setViewportSize({ width: 375, height: 800 });
  await page.getByRole("link", { name: "Money" }).click();
  await sees(page, "By model");
  const scrolls = await page.locator("html, .scroll")
    .evaluateAll((boxes) => boxes.map((box) => box.scrollWidth > box.clientWidth));
  assert.deepEqual(scrolls, [false, false, false]);
  const label = await page.locator("td").first()
    .evaluate((cell) => getComputedStyle(cell, "::before").content);
  assert.equal(label, '"with cliff"');
});
