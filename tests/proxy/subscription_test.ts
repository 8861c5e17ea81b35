import assert from "node:assert/strict";
import { describeStatus } from "../../src/commands/status/describe.ts";
import { Sources } from "../../src/commands/web/sources.ts";
import { overview } from "../../src/commands/web/views/overview.ts";
import { Allowances, isSubscription } from "../../src/core/monitor/subscription.ts";
import { moneyOf } from "../../src/core/tally/tally.ts";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { errorBody } from "../support/provider.ts";

const NOW = 1_800_000_000;
const CLAUDE = "anthropic-ratelimit-unified";

function noted(headers) {
  const allowances = new Allowances();
  allowances.note(new Headers(headers), NOW);
  return allowances;
}
const figures = (allowances, now = NOW) =>
  allowances.current(now).map((it) => [it.plan, it.window_s, it.used, it.resets_at]);

Deno.test("a login is told from an API key", () => {
  const authorization = "Bearer made-up";
  for (
    const [expected, headers, path = "/v1/messages"] of [
      [true, { authorization: "Bearer sk-ant-oat01-made-up" }],
      [true, { authorization, "anthropic-beta": "claude-code-20250219, oauth-2025-04-20" }],
      [true, { authorization, "chatgpt-account-id": "a" }, "/v1/responses"],
      [true, { authorization }, "/__cliff__/to/code-assist/v1internal:streamGenerateContent"],
      [false, { "x-api-key": "sk-ant-api03-made-up", "anthropic-beta": "oauth-2025-04-20" }],
      [false, { authorization, "anthropic-beta": "claude-code-20250219" }],
      [false, { authorization: "Bearer ya29.made-up" }, "/v1/projects/p/locations/l/m:rawPredict"],
    ]
  ) {
    const request = new Request(`http://localhost${path}`, { headers });
    assert.equal(isSubscription(request), expected, JSON.stringify(headers));
  }
});

Deno.test("allowances are read in each provider's units, and last until their window ends", () => {
  const allowances = noted({
    [`${CLAUDE}-5h-utilization`]: "0.42",
    [`${CLAUDE}-5h-reset`]: `${NOW + 60}`,
    [`${CLAUDE}-7d-utilization`]: "1.01",
    "x-codex-primary-used-percent": "12.5",
    "x-codex-primary-window-minutes": "10080",
    "x-codex-primary-reset-at": `${NOW + 9000}`,
    "x-codex-secondary-used-percent": "0",
    "x-codex-secondary-window-minutes": "300",
    "x-codex-secondary-reset-after-seconds": "30",
  });
  allowances.note(new Headers(), NOW);
  assert.deepEqual(figures(allowances), [
    ["Claude", 18_000, 0.42, NOW + 60],
    ["Claude", 604_800, 1.01, null],
    ["ChatGPT", 604_800, 0.125, NOW + 9000],
    ["ChatGPT", 18_000, 0, NOW + 30],
  ]);
  assert.deepEqual(figures(allowances, NOW + 61).map(([, , used]) => used), [1.01, 0.125]);
  assert.deepEqual(figures(allowances, NOW + 604_800), []);
});

Deno.test("an odd figure is left out", () => {
  for (const odd of ["", "-1", "NaN", "1e999", "<b>", "0.1, 0.2", "9".repeat(400), "4200"]) {
    assert.deepEqual(figures(noted({ [`${CLAUDE}-5h-utilization`]: odd })), [], odd);
    const reset = noted({ [`${CLAUDE}-5h-utilization`]: "0.5", [`${CLAUDE}-5h-reset`]: odd });
    assert.deepEqual(figures(reset), [["Claude", 18_000, 0.5, null]], odd);
  }
  const unused = { "x-codex-secondary-used-percent": "0", "x-codex-secondary-window-minutes": "0" };
  assert.deepEqual(figures(noted(unused)), []);
});

Deno.test("status and the page show allowances and a share, and nothing of the login", async () => {
  await using rig = startRig({ threshold: 8000 });
  const login = { authorization: "Bearer sk-ant-oat01-hunter2" };
  const conversation = new Conversation("anthropic", { model: "claude-sonnet-4-5" }).steps(30);
  await rig.forward(conversation, {}, login);
  const headers = {
    [`${CLAUDE}-5h-utilization`]: "1",
    [`${CLAUDE}-5h-reset`]: `${Math.round(Date.now() / 1000) + 7530}`,
    [`${CLAUDE}-7d-utilization`]: "0.3",
  };
  rig.provider.options.intercept = () =>
    Response.json(errorBody("used up"), { status: 429, headers });
  const refused = await rig.send(conversation.steps(1), {}, login);
  assert.equal(refused.headers.get(`${CLAUDE}-5h-utilization`), "1");
  await rig.proxy.accounts.flush();

  const status = await rig.status();
  const text = describeStatus(rig.url, status, []);
  assert.match(text, /allowance .*Claude, five-hour: 100% used, resets in 2h 5m/);
  assert.match(text, /allowance +Claude, weekly: 30% used\n/);
  assert.doesNotMatch(
    describeStatus(rig.url, { ...status, allowances: undefined }, []),
    /allowance/,
  );

  const rows = rig.proxy.conversations.rows().map((row) => ({ ...row, origin: rig.url }));
  const { saving, withoutCliff } = moneyOf(rig.proxy.accounts.total, "live");
  assert.equal(rows[0].saving_share, saving / withoutCliff);
  const sources = new Sources(() => Promise.resolve([]), "");
  sources.conversations = () => Promise.resolve(rows);
  const page = String(await overview(sources));
  assert.match(page, /Claude, weekly<\/small><b>30% used/);
  assert.ok(page.includes(` ~${Math.round(100 * Math.abs(saving) / withoutCliff)}%<`), page);
  assert.doesNotMatch(JSON.stringify([status, rows, rig.log, page]), /hunter2/);
});
