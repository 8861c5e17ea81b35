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
