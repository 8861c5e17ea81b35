import { LRUCache } from "lru-cache";
import type { Cut, Decision } from "../compaction/cut.ts";
import { type OwnMessage, type Rendered, renderSummary } from "../compaction/summary.ts";
import { workingSet } from "../compaction/working_set.ts";
import type { Dialect, Marker } from "../dialects/dialect.ts";
import { type Bytes, encode, sha256 } from "../wire/bytes.ts";
import type { ModelRequest } from "./conversation.ts";
import { workingLines } from "./working_text.ts";

const MOST_CHARS = 8_000_000;

/** A rendered summary. */
export class Summary {
  readonly text: string;
  readonly own: readonly OwnMessage[];
  readonly digest: string;
  #encoded?: { form: string; bytes: Bytes };

  constructor({ text, own }: Rendered) {
    this.text = text;
    this.own = own;
    this.digest = sha256(own.length > 0 ? text + JSON.stringify(own) : text);
  }

  /** The summary as a message of its own, which is the same bytes until the next cliff. */
  message(dialect: Dialect, marker: Marker | undefined): Bytes {
    const form = JSON.stringify([dialect.name, marker]);
    if (this.#encoded?.form !== form) {
      const bytes = encode(JSON.stringify(dialect.userMessage(this.text, marker)));
      this.#encoded = { form, bytes };
    }
    return this.#encoded.bytes;
  }
}

/** Summaries in use, so that each is rendered once and not for every request. */
export class Summaries {
  #byDigest = new LRUCache<string, Summary>({
    maxSize: MOST_CHARS,
    sizeCalculation: ({ text, own }) => own.reduce((sum, it) => sum + it.text.length, text.length),
  });

  render(request: ModelRequest, cut: Cut): Summary {
    const { history, settings } = request;
    const { text, own } = renderSummary(history, cut, settings.rule);
    const files = workingLines(request, workingSet(history, cut));
    const summary = new Summary({ text: [text, ...files].join("\n").toWellFormed(), own });
    this.#byDigest.set(summary.digest, summary);
    return summary;
  }

  /** The summary of a decision that has a cut. */
  of(request: ModelRequest, { cut, digest = "" }: Decision): Summary | undefined {
    return cut && (this.#byDigest.get(digest) ?? this.render(request, cut));
  }
}
