import { LRUCache } from "lru-cache";
import type { Cut, Decision } from "../compaction/cut.ts";
import { renderSummary } from "../compaction/summary.ts";
import type { ModelRequest } from "./conversation.ts";
import { Summary } from "./summary.ts";
import { textsOf } from "./texts.ts";

const MOST_CHARS = 8_000_000;

/** Summaries in use, so that each is rendered once and not for every request. */
export class Summaries {
  #byDigest = new LRUCache<string, Summary>({
    maxSize: MOST_CHARS,
    sizeCalculation: ({ text, own }) => own.reduce((sum, it) => sum + it.text.length, text.length),
  });

  render(request: ModelRequest, cut: Cut): Summary {
    const { history, settings } = request;
    const summary = new Summary(renderSummary(history, textsOf(request), cut, settings.rule));
    this.#byDigest.set(summary.digest, summary);
    return summary;
  }

  /** The summary of a decision that has a cut. */
  of(request: ModelRequest, { cut, digest = "" }: Decision): Summary | undefined {
    return cut && (this.#byDigest.get(digest) ?? this.render(request, cut));
  }
}
