import { CONVENTIONS } from "../../agents/registry.ts";
import { SILENT } from "../../base/system/log.ts";
import { sawTooth } from "../../base/terminal/chart.ts";
import { brief, counted, percent, whole } from "../../base/terminal/format.ts";
import { screenSize, style } from "../../base/terminal/style.ts";
import { table } from "../../base/terminal/table.ts";
import { type JsonObject, object, objects } from "../../base/wire/json.ts";
import type { Reason } from "../../core/compaction/cut.ts";
import { SUMMARY_OPENING } from "../../core/compaction/layout.ts";
import { textOf } from "../../core/dialects/content.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import type { Outcome } from "../../core/engine/conversation.ts";
import { inPlainTokens, USUAL_RATIOS } from "../../core/models/prices.ts";
import type { SendEvent } from "../../core/monitor/events.ts";
import { Proxy } from "../../core/proxy/proxy.ts";
import { listen } from "../../core/server/server.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { IN_MEMORY } from "../../core/store/database.ts";
import { reasonInWords } from "../../core/tally/figures.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";
import { type Received, startProvider } from "./provider.ts";
import { BREAK, INSTRUCTION, INSTRUCTION_STEP, MODEL, STEPS, TASK, TYPED } from "./script.ts";

const STEP_MS = 15_000;
const MINUTE_MS = 60_000;
const SUMMARY_LINES_SHOWN = 14;

const WHY: Partial<Record<Reason, string>> = {
  "cold cache": "the prompt had to be written again anyway",
  "paid": "old turns had cost more than a cliff does",
  "size": "the request would have passed the threshold",
  "overflow": "the provider refused the request as too long",
};

/** The real proxy, which also keeps each request's outcome for the report. */
class ObservedProxy extends Proxy {
  readonly outcomes: Outcome[] = [];

  override record(last: SendEvent, outcome: Outcome): void {
    super.record(last, outcome);
    this.outcomes.push(outcome);
  }
}

/** Plays the script twice, straight to the stand-in and through the real proxy, and compares. */
export async function runDemo(): Promise<string> {
  let now = Date.now();
  const clock = () => now;
  const wait = (ms: number) => void (now += ms);
  const [direct, behindProxy] = [startProvider(clock), startProvider(clock)];
  // The stand-in is local and has no price, so the usual timing has to be asked for.
  const settings = withDefaults({ store: IN_MEMORY, timing: "auto" });
  const proxy = new ObservedProxy(settings, SILENT, CONVENTIONS, { clock });
  const listener = listen(proxy, { anthropic: behindProxy.origin }, "127.0.0.1", 0);
  await converse(direct.origin, wait);
  await converse(listener.origin, wait);
  await listener.drain(1000);
  await Promise.all([proxy.close(), direct.stop(), behindProxy.stop()]);
  return report(direct.received, behindProxy.received, proxy.outcomes);
}

/** Acts as the agent, which resends its whole history with every request. */
async function converse(origin: string, wait: (ms: number) => void): Promise<void> {
  const url = new URL("/v1/messages", origin);
  const clients = new HttpClients();
  const messages: JsonObject[] = [{ role: "user", content: TASK }];
  for (const [index, { output }] of STEPS.entries()) {
    wait(index === BREAK.beforeStep ? BREAK.minutes * MINUTE_MS : STEP_MS);
    const body = JSON.stringify({ model: MODEL, max_tokens: 1024, messages });
    const response = await fetch(url, { method: "POST", body, client: clients.for(url) });
    const content = objects(object(await response.json()).content);
    const result = { type: "tool_result", tool_use_id: content.at(-1)?.id, content: output };
    const typed = TYPED.has(index) ? [{ type: "text", text: TYPED.get(index) }] : [];
    messages.push({ role: "assistant", content }, { role: "user", content: [result, ...typed] });
  }
  clients.close();
}

function report(without: Received[], sent: Received[], outcomes: Outcome[]): string {
  const cliffs = cliffRows(outcomes);
  const sizes = (run: Received[]) => run.map(({ usage }) => usage.input);
  const [before, after] = [totals(without), totals(sent)];
  const row = (label: string, key: "peak" | "total" | "billed") => [
    label,
    whole(before[key]),
    whole(after[key]),
    percent(after[key], before[key]),
  ];
  const summary = sent.at(-1)?.messages.map(({ content }) => textOf(content))
    .find((text) => text.startsWith(SUMMARY_OPENING))?.split("\n") ?? [];
  const later = sent.slice(INSTRUCTION_STEP + 1);
  const remembered = later.filter(({ messages }) => JSON.stringify(messages).includes(INSTRUCTION));
  return [
    style.bold(
      `A scripted agent takes ${sent.length} steps, with a break of ${BREAK.minutes} minutes before step ${
        BREAK.beforeStep + 1
      }.`,
    ),
    sawTooth(sizes(without), sizes(sent), screenSize().columns),
    table(["Cliff at", "tokens", "reason"], cliffs, [0, 2]),
    style.bold(
      `The summary in the last request (${SUMMARY_LINES_SHOWN} of ${summary.length} lines):`,
    ),
    summary.slice(0, SUMMARY_LINES_SHOWN).map((line) => `  ${line}`).join("\n"),
    table(["Input tokens", "without cliff", "with cliff", "share"], [
      row("largest request", "peak"),
      row("all requests", "total"),
      row("priced with the cache", "billed"),
      ["read from cache", before.cached, after.cached, ""],
    ]),
    `${counted(cliffs.length, "cliff")}. The instruction typed at step ${
      INSTRUCTION_STEP + 1
    } was in ` +
    `${remembered.length} of the ${later.length} requests after it.\n` +
    `The stand-in counts characters/4; a cache read is priced at ${USUAL_RATIOS.cacheRead}× and a write at ` +
    `${USUAL_RATIOS.cacheWrite}×.\nNext: cliff run -- claude`,
  ].join("\n\n");
}

function cliffRows(outcomes: Outcome[]): string[][] {
  return outcomes.flatMap(({ reason, usage }, index) => {
    if (!reason) return [];
    const [before, after] = [outcomes[index - 1]?.usage, usage].map((it) => brief(it?.input ?? 0));
    const why = `${reasonInWords(reason)}: ${WHY[reason]}`;
    return [[`step ${index + 1}`, `${before} → ${after}`, why]];
  });
}

function totals(run: Received[]) {
  const sum = (value: (usage: Usage) => number) =>
    run.reduce((sum, { usage }) => sum + value(usage), 0);
  const total = sum(({ input }) => input);
  return {
    peak: Math.max(...run.map(({ usage }) => usage.input)),
    total,
    billed: sum(inPlainTokens),
    cached: percent(sum(({ cacheRead }) => cacheRead), total),
  };
}
