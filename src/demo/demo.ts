import { SUMMARY_OPENING } from "../compaction/summary.ts";
import { textOf } from "../dialects/content.ts";
import type { Usage } from "../dialects/dialect.ts";
import { inPlainTokens, USUAL_RATIOS } from "../models/prices.ts";
import { HttpClients } from "../proxy/http_client.ts";
import { Proxy } from "../proxy/proxy.ts";
import { listen } from "../proxy/server.ts";
import { withDefaults } from "../settings/resolve.ts";
import { IN_MEMORY } from "../store/database.ts";
import { SILENT } from "../system/log.ts";
import { sawTooth } from "../terminal/chart.ts";
import { brief, counted, percent, whole } from "../terminal/format.ts";
import { screenSize, style } from "../terminal/style.ts";
import { table } from "../terminal/table.ts";
import { type JsonObject, object, objects } from "../wire/json.ts";
import { type Received, startProvider } from "./provider.ts";
import { INSTRUCTION, STEPS, TASK } from "./script.ts";

const THRESHOLD = 16_000;
const INSTRUCTION_STEP = 4;
const SUMMARY_LINES_SHOWN = 14;

/** Plays the script twice, straight to the stand-in and through the real proxy, and compares. */
export async function runDemo(): Promise<string> {
  const [direct, behindProxy] = [startProvider(), startProvider()];
  const proxy = new Proxy(withDefaults({ threshold: THRESHOLD, store: IN_MEMORY }), SILENT);
  const listener = listen(proxy, { anthropic: behindProxy.origin }, "127.0.0.1", 0);
  await converse(direct.origin);
  await converse(listener.origin);
  await listener.drain(1000);
  await Promise.all([proxy.close(), direct.stop(), behindProxy.stop()]);
  return report(direct.received, behindProxy.received, proxy.monitor.cliffs);
}

/** Acts as the agent, which resends its whole history with every request. */
async function converse(origin: string): Promise<void> {
  const url = new URL("/v1/messages", origin);
  const clients = new HttpClients();
  const messages: JsonObject[] = [{ role: "user", content: TASK }];
  for (const [index, { output }] of STEPS.entries()) {
    const body = JSON.stringify({ model: "demo", max_tokens: 1024, messages });
    const response = await fetch(url, { method: "POST", body, client: clients.for(url) });
    const content = objects(object(await response.json()).content);
    const result = { type: "tool_result", tool_use_id: content.at(-1)?.id, content: output };
    const typed = index === INSTRUCTION_STEP ? [{ type: "text", text: INSTRUCTION }] : [];
    messages.push({ role: "assistant", content }, { role: "user", content: [result, ...typed] });
  }
  clients.close();
}

function report(without: Received[], sent: Received[], cliffs: number): string {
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
      `A scripted agent takes ${sent.length} steps, with a threshold of ${brief(THRESHOLD)}.`,
    ),
    sawTooth(sizes(without), sizes(sent), screenSize().columns),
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
    `${counted(cliffs, "cliff")}. The instruction typed at step ${INSTRUCTION_STEP + 1} was in ` +
    `${remembered.length} of the ${later.length} requests after it.\n` +
    `The stand-in counts characters/4; a cache read is priced at ${USUAL_RATIOS.cacheRead}× and a write at ` +
    `${USUAL_RATIOS.cacheWrite}×.\nNext: cliff run -- claude`,
  ].join("\n\n");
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
