import { counted } from "../../base/terminal/format.ts";
import { printable, printableLines } from "../../base/terminal/printable.ts";
import { style } from "../../base/terminal/style.ts";

/** One thing that `doctor` saw. Only a problem makes it exit 1. */
export type Finding =
  | { level: "ok"; topic: string; text: string }
  | { level: "warning" | "problem"; topic: string; text: string; cure: string };

export const ok = (topic: string, text: string): Finding => ({ level: "ok", topic, text });

/** cliff works, but perhaps not as its user thinks. */
export function warning(topic: string, text: string, cure: string): Finding {
  return { level: "warning", topic, text, cure };
}

/** Requests would fail, go around the proxy or go astray. */
export function problem(topic: string, text: string, cure: string): Finding {
  return { level: "problem", topic, text, cure };
}

const COLOURS = { ok: style.green, warning: style.yellow, problem: style.red };
const [LEVEL_WIDTH, TOPIC_WIDTH] = [9, 10];

/** A line for each finding with its cure below it, then the verdict. */
export function reportOf(findings: readonly Finding[]): string {
  const counts = (["problem", "warning"] as const)
    .map((level) => ({ level, count: findings.filter((it) => it.level === level).length }))
    .filter(({ count }) => count > 0)
    .map(({ level, count }) => counted(count, level));
  return [...findings.flatMap(linesOf), "", `${counts.join(" and ") || "No problems"}.`].join("\n");
}

function linesOf(finding: Finding): string[] {
  const { level, topic, text } = finding;
  const cure = level === "ok" ? [] : printableLines(`→ ${finding.cure}`).split("\n");
  return [
    COLOURS[level](level.padEnd(LEVEL_WIDTH)) + topic.padEnd(TOPIC_WIDTH) + printable(text),
    ...cure.map((line) => " ".repeat(LEVEL_WIDTH + TOPIC_WIDTH) + line),
  ];
}
