import { counted, duration, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { style } from "../../base/terminal/style.ts";
import {
  conversationCalled,
  explain,
  notBeingCompacted,
} from "../../core/monitor/passthrough_reasons.ts";
import { modeOf } from "../../core/monitor/row_figures.ts";
import type { ProbedStatus } from "../../core/server/probe.ts";
import { caveatsOf, figuresOf, reasonsInWords, UNKNOWN } from "../../core/tally/figures.ts";
import { added } from "../../core/tally/tally.ts";
import { pointsAt } from "../../core/upstreams/addresses.ts";
import { platformAt, PROVIDERS } from "../../core/upstreams/providers.ts";
import { describeAllowance } from "./allowances.ts";

const NEARLY_USED_UP = 0.9;

/** A labelled line of the report. An `alarm` is one that asks for attention. */
export type Row = [label: string, text: string, alarm?: boolean];

/** A proxy's status in plain words. */
export function describeStatus(
  origin: string,
  status: ProbedStatus,
  more: Row[],
  nameFlag = "",
): string {
  const mode = status.shadow ? ", in shadow mode" : status.strict ? ", in strict mode" : "";
  const uptime = duration(status.uptime_s ?? 0);
  const rows = [...warnings(status), ...more, ...activity(status), ...configuration(status)];
  if (status.code_stale) {
    rows.unshift([
      "upgrade",
      `a newer cliff is installed; \`cliff restart${nameFlag}\` picks it up`,
      true,
    ]);
  }
  return [
    printable(`cliff ${status.version} is up at ${origin}${mode}, for ${uptime}.`),
    ...rows.map(formatRow),
  ].join("\n");
}

/** One row, indented and aligned. */
export function formatRow([label, text, alarm]: Row): string {
  const shown = printable(text);
  return `  ${label.padEnd(12)}${alarm ? style.yellow(shown) : shown}`;
}

/** Whether agents started from this shell would use the proxy at `origin`. */
export function shellRow(origin: string, isUp: boolean): Row {
  const variables = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"];
  const astray = variables.filter((name) => !pointsAt(Deno.env.get(name), origin));
  const platforms = platformsRoutedTo(origin);
  if (!isUp && (astray.length < variables.length || platforms.length > 0)) {
    return ["this shell", "still points at it, so agents started here will fail", true];
  }
  const also = platforms.length > 0 ? `, also for ${platforms.join(" and ")}` : "";
  if (astray.length === 0) return ["this shell", `routed through it${also}`];
  if (astray.length === 1) {
    return ["this shell", `routed through it${also}, except ${astray}`, true];
  }
  if (also) return ["this shell", `routed through it only for ${platforms.join(" and ")}`, true];
  return ["this shell", "not routed through it", true];
}

function platformsRoutedTo(origin: string): string[] {
  const urls = Object.values(Deno.env.toObject()).filter((value) => pointsAt(value, origin));
  const names = new Set(urls.flatMap((url) => platformAt(new URL(url).pathname) ?? []));
  return [...names].map((name) => PROVIDERS[name].title);
}

function warnings({ not_compacted = [] }: ProbedStatus): Row[] {
  return not_compacted.map((it) => {
    const text = `${conversationCalled(it)} is ${notBeingCompacted(it.reason)}`;
    return ["warning", text, true];
  });
}

function activity(status: ProbedStatus): Row[] {
  if (status.requests === undefined) {
    return [["note", "this is the Python package; `cliff enable` takes over from it", true]];
  }
  const rows = totals(status);
  for (const allowance of status.allowances ?? []) {
    const [name, use, when] = describeAllowance(allowance, Date.now() / 1000);
    const text = `${name}: ${use}${when && `, ${when}`}`;
    rows.push(["allowance", text, allowance.used >= NEARLY_USED_UP]);
  }
  for (const [reason, count] of Object.entries(status.passthrough ?? {})) {
    rows.push([
      "uncompacted",
      `${counted(count, "request")} passed through: ${explain(reason).why}`,
      true,
    ]);
  }
  for (const [refusal, count] of Object.entries(status.recoveries ?? {})) {
    rows.push(["recovered", `${counted(count, "time")} from ${refusal}`]);
  }
  if (status.over_limit) {
    rows.push([
      "over limit",
      `${counted(status.over_limit, "request")} could not be made smaller`,
      true,
    ]);
  }
  if (status.standing_omitted) {
    const pieces = counted(status.standing_omitted, "piece");
    rows.push(["left out", `${pieces} of standing state; see --standing-max-chars`, true]);
  }
  return rows;
}

function totals(status: ProbedStatus): Row[] {
  // An earlier release gives these counts, and no tally.
  const { requests, cliffs, tokens_not_sent: notSent } = status;
  const tally = added(status.tally ?? { requests, cliffs, notSent });
  const figures = figuresOf(tally, modeOf(status), status);
  const done = [
    `${figures.requests.phrase} in ${counted(status.sessions_tracked ?? 0, "conversation")}`,
    figures.cliffs.phrase + reasonsInWords(status.cliffs_by_reason ?? {}),
    figures.notSent.phrase,
  ];
  const rows: Row[] = [["so far", done.join(", ")]];
  if (status.tally && tally.requests > 0) {
    const { spent, saving } = figures;
    const known = [spent.inFull, saving.inFull, ...caveatsOf(tally)];
    rows.push(["money", spent.value === UNKNOWN ? spent.inFull : known.join(", ")]);
  }
  if (tally.errors > 0) rows.push(["errors", figures.errors.phrase, true]);
  return rows;
}

function configuration(status: ProbedStatus): Row[] {
  const byModel = status.threshold_by_model ? ", or less for a smaller window" : "";
  const threshold = status.threshold_share
    ? `${status.threshold_share} of the model's window`
    : `${whole(status.threshold_tokens ?? 0)} tokens${byModel}`;
  const rows: Row[] = [["threshold", threshold]];
  if (status.model_patterns?.length) {
    rows.push(["models", `own settings for ${status.model_patterns.join(", ")}`]);
  }
  if (status.timing === "auto") {
    rows.push([
      "timing",
      "auto: a cliff comes sooner when the cache is cold, or when that saves money",
    ]);
  }
  if (status.raised_limit) {
    const why = "the system prompt, tools, task and standing state left too little room";
    rows.push(["limit", `raised to ${whole(status.raised_limit)}: ${why}`, true]);
  }
  for (const { model, upstream, tokens, expires_in_s } of status.learned_windows ?? []) {
    const learned = `learned from a refusal, for another ${duration(expires_in_s)}`;
    rows.push(["window", `${whole(tokens)} tokens for ${model} at ${upstream}, ${learned}`]);
  }
  rows.push(...Object.entries(status.upstreams ?? {}));
  if (status.store_problem) {
    rows.push([
      "store",
      `${status.store_problem}; working from memory (${status.store_path})`,
      true,
    ]);
  } else if (status.store_path) {
    rows.push([
      "store",
      `remembers ${counted(status.store_entries ?? 0, "cliff")}, in ${status.store_path}`,
    ]);
  }
  return rows;
}
