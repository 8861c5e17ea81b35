import assert from "node:assert/strict";
import { filler } from "../support/conversation.ts";
import { browse, sees } from "../web/browser.ts";
import { CLAUDE, inFolder, webRig } from "../web/rig.ts";

Deno.test("Context advises against the one server that costs tokens and was never used", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve([]), rig.web()]);
  const tools = ["tracker__search", "team_wiki__search", "archive__list", "maps__route"].map((
    name,
  ) => (
    { name: `mcp__${name}`, description: filler(4000), defer_loading: name === "maps__route" }
  ));
  const calling = (name) =>
    inFolder("/work/app", { tools, task: `Use ${name}` }).step({ calls: [{ name }] });
  const session = { ...CLAUDE, "x-claude-code-session-id": "one" };
  const subagent = { ...session, "x-claude-code-agent-id": "a" };
  await proxy.send(calling("mcp__tracker__search"), {}, session);
  await proxy.send(calling("mcp__team_wiki__search"), {}, subagent);

  await using browser = await browse(rig);
  const page = await browser.open(web.address);
  await page.getByRole("link", { name: "Context" }).click();
  await sees(page, /not called 1 MCP server so far.* tokens off every request, which is \d+/);
  assert.deepEqual(await page.locator(".advice code").allTextContents(), ["/mcp disable archive"]);
  const card = page.locator("section", { has: page.getByRole("heading", { name: "MCP servers" }) });
  const rows = (await card.locator("tr").allInnerTexts()).slice(1)
    .map((row) => row.trim().replace(/\s+/g, " ").replace(/\d,\d{3}/, "N"));
  assert.deepEqual(rows.sort(), [
    "archive N never",
    "maps deferred never",
    "team_wiki * N elsewhere",
    "tracker N 1",
  ]);
  await sees(page, "cost nothing until the model asks");
  await page.setViewportSize({ width: 375, height: 800 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 375));
  assert.deepEqual(browser.errors, []);
});
