import assert from "node:assert/strict";
import { output } from "../../src/base/system/processes.ts";
import { DENO_DIR, eventually, NOWHERE, ROOT } from "../support/cliff.ts";
import { filler } from "../support/conversation.ts";
import { browse, sees } from "../web/browser.ts";
import { CLAUDE, inFolder, stop, webRig } from "../web/rig.ts";

const HOSTILE = `'"></pre></summary><img src=x onerror=alert(1)><script>alert(1)</script>`;

Deno.test("a live cliff appears; the page searches, holds, cuts and undoes, by keyboard too", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  await using browser = await browse(rig);
  const page = await browser.open(web.address);
  await sees(page, "Waiting for the first request");
  const result = `${filler(1500)} a needle ${filler(1500)} the end`;
  const talk = inFolder("/work/app").step({ calls: [{ result }] });
  await proxy.send(talk, {}, CLAUDE);
  await sees(page, "0 cliffs");
  const picture = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  const before = await picture();
  await proxy.send(talk.steps(14), {}, CLAUDE);
  await sees(page, "1 cliff (1 at the limit)");
  assert.notEqual(await picture(), before);

  for (const key of ["j", "Enter"]) await page.keyboard.press(key);
  await sees(page, "it reached the limit");
  await page.keyboard.press("/");
  await page.keyboard.type("NEEDLE");
  await page.locator("#dropped mark").click();
  assert.equal(await page.locator("#dropped .item").count(), 1);
  await page.locator("#dropped pre mark", { hasText: "needle" }).waitFor();

  await page.getByRole("button", { name: "Hold" }).click();
  await page.getByRole("button", { name: "Release" }).click();
  await page.getByRole("button", { name: "Cut" }).click();
  await sees(page, "cliff on next request");
  await proxy.send(talk.steps(2), {}, CLAUDE);
  await sees(page, "you asked");
  assert.equal(await page.locator("#dropped [open] pre").textContent(), result);
  assert.equal(await page.locator("#search").inputValue(), "NEEDLE");

  await page.getByRole("button", { name: "Undo" }).click();
  await sees(page, /take back 1 cliff.*\s+That request writes .* tokens .*\$/);
  await sees(page, "undo on next request");
  await proxy.send(talk.step(), {}, CLAUDE);
  await sees(page, "it reached the limit");
  await page.getByRole("button", { name: "Release" }).waitFor();
  assert.deepEqual([browser.errors, [...browser.origins]], [[], [web.origin]]);
});

Deno.test("hostile text stays text in every view, and none overflows a phone", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  const tools = [{ name: "mcp__<img src=x>__run", description: "" }];
  const talk = inFolder("/work/<img src=x>", { task: HOSTILE, model: "<img src=x>", tools });
  const call = { name: HOSTILE, input: { command: HOSTILE }, result: HOSTILE + filler(2000) };
  await proxy.send(talk.steps(14, { text: HOSTILE, calls: [call] }), {}, CLAUDE);
  await using browser = await browse(rig);
  const page = await browser.open(web.address);
  await page.setViewportSize({ width: 360, height: 800 });
  const staysText = async (landmark) => {
    await sees(page, landmark);
    await sees(page, "<img src=x");
    assert.equal(await page.locator("main img, main script").count(), 0);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), landmark);
  };
  await staysText("Tokens not sent");
  await page.locator("article h2 a").click();
  await page.locator("#search").fill(HOSTILE);
  await page.locator("#dropped .preview mark").first().click();
  await page.locator("#dropped pre", { hasText: HOSTILE }).waitFor();
  await staysText("Dropped");
  await page.keyboard.press("2");
  await staysText("has not called 1 MCP server");
  await page.keyboard.press("3");
  await staysText("By model");
  assert.deepEqual(browser.errors, []);

  // Were escaping ever to fail, the policy would still refuse.
  await assert.rejects(
    page.addScriptTag({ content: "document.title = 'ran'" }),
    /Content Security/,
  );
  await page.evaluate((url) => fetch(url).catch(() => {}), NOWHERE);
  await eventually(() => browser.errors.some((text) => text.includes("connect-src")));
});

Deno.test("a ticket works once, and no secret means no text", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  await proxy.send(inFolder("/work/private-project").step(), {}, CLAUDE);
  await using browser = await browse(rig);
  const redirect = rig.box.write(
    "open.html",
    `<meta http-equiv="refresh" content="0;url=${web.address}">`,
  );
  const owner = await browser.open(`file://${redirect}`);
  await sees(owner, "private-project");
  assert.ok(!owner.url().includes(web.ticket));
  assert.deepEqual(await owner.context().cookies(), []);
  await owner.reload();
  await sees(owner, "private-project");
  for (const address of [web.address, web.origin]) {
    const stranger = await browser.open(address);
    await sees(stranger, "needs a new ticket");
    assert.ok(!(await stranger.content()).includes("private-project"));
  }
});

Deno.test("it reconnects to a proxy and to its server, and trusts no other on the port", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  await using browser = await browse(rig);
  const page = await browser.open(web.address);
  await sees(page, "Waiting for the first request");
  await stop(proxy.child);
  await sees(page, "No proxy is running");
  await page.context().setOffline(true);
  await sees(page, "reconnecting");
  await (await rig.serve()).send(inFolder("/work/back-again").step(), {}, CLAUDE);
  await page.context().setOffline(false);
  await sees(page, "back-again");

  await stop(web.child);
  await sees(page, "reconnecting");
  const { hostname, port } = new URL(web.origin);
  const other = Deno.serve(
    { hostname, port: Number(port), onListen() {} },
    () => new Response("<h1>other</h1>"),
  );
  await sees(page, "needs a new ticket").finally(() => other.shutdown());
  const again = await rig.web(["--no-open", "--listen", port]);
  await page.goto(again.address);
  await sees(page, "back-again");
});

Deno.test("the built program draws the page with no checkout and no package cache", async () => {
  await using rig = webRig();
  const { box } = rig;
  const out = `${box.home}/built`;
  const compile = [Deno.execPath(), "run", "-A", `${ROOT}scripts/build/compile.ts`, "--out", out];
  // Deno fetches its bundler on first use, which the build below could not.
  await output([Deno.execPath(), "bundle", "--quiet", `${ROOT}src/core/store/ledger.ts`]);
  // The download of a runtime goes nowhere, so that all machines build the same.
  const built = await box.exec(compile, { env: { DENO_DIR, HTTPS_PROXY: NOWHERE } });
  assert.equal(built.code, 0, built.stderr);
  const env = { DENO_DIR: `${box.home}/empty` };
  const web = await rig.web(["--no-open"], { program: [`${out}/cliff`], env });
  await (await rig.serve()).send(inFolder("/work/app").step(), {}, CLAUDE);
  await using browser = await browse(rig);
  await (await browser.open(web.address)).locator("article canvas").waitFor();
  assert.deepEqual(browser.errors, []);
});
