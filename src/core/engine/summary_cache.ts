// Rendered summaries, ready to send. `compaction/summary.ts` decides what they say.

import { LRUCache } from "lru-cache";
import { type Bytes, encode, sha256 } from "../../base/wire/bytes.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Cut, Decision } from "../compaction/cut.ts";
import type { Files } from "../compaction/files/files.ts";
import type { History, PlacedUse } from "../compaction/history.ts";
import type { Attachment } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { type OwnMessage, type Rendered, renderSummary } from "../compaction/summary.ts";
import type { Marker } from "../dialects/dialect.ts";
import { messageAt, type Messages, textsOf } from "./texts.ts";

const MOST_CHARS = 8_000_000;

/** A rendered summary. */
export class Summary {
  readonly text: string;
  readonly own: readonly OwnMessage[];
  readonly digest: string;
  /** The user's images and documents that go with it: each one's message, and which part of that. */
  readonly attachments: readonly { at: number; source: number; attachment: Attachment }[];
  #uses: Set<number>;
  #encoded?: { form: string; bytes: Bytes };

  constructor({ text, own, whole, uses }: Rendered) {
    this.text = text;
    this.own = own;
    this.digest = sha256(own.length > 0 ? text + JSON.stringify(own) : text);
    this.attachments = whole.flatMap(({ at, excerpt: { source = -1, attachment } }) =>
      attachment ? [{ at, source, attachment }] : []
    );
    this.#uses = new Set(uses.map(({ order }) => order));
  }

  /** Whether its views of files hold what a read showed, or an edit wrote. */
  holds({ order }: PlacedUse): boolean {
    return this.#uses.has(order);
  }

  /** The summary as a message of its own, which is the same bytes until the next cliff. */
  message(request: Messages, marker: Marker | undefined): Bytes {
    const written = () => encode(JSON.stringify(this.joinedTo(undefined, request, marker)));
    // Two conversations can have the same text with other images.
    if (this.attachments.length > 0) return written();
    const form = JSON.stringify([request.dialect.name, marker]);
    if (this.#encoded?.form !== form) this.#encoded = { form, bytes: written() };
    return this.#encoded.bytes;
  }

  /** A user's message with the summary at its end. */
  joinedTo(
    existing: JsonObject | undefined,
    request: Messages,
    marker: Marker | undefined,
  ): JsonObject {
    const { dialect } = request;
    const byMessage = Map.groupBy(this.attachments, ({ at }) => at);
    const attachments = [...byMessage].flatMap(([at, kept]) => {
      const message = messageAt(request, at);
      const sources = dialect.read(message).parts
        .flatMap((part, source) => part.kind === "attachment" && part.isMedia ? [source] : []);
      return dialect.attachmentBlocks(message)
        .filter((_, index) => kept.some(({ source }) => source === sources[index]));
    });
    return dialect.userMessage(this.text, { marker, existing, attachments });
  }
}

/** What a summary is made from. */
interface Summarised extends Messages {
  history: History;
  settings: { rule: RuleSettings };
}

/** Summaries in use, so that each is rendered once and not for every request. */
export class Summaries {
  #byDigest = new LRUCache<string, Summary>({
    maxSize: MOST_CHARS,
    sizeCalculation: ({ text, own }) => own.reduce((sum, it) => sum + it.text.length, text.length),
  });

  render(request: Summarised, cut: Cut, files?: Files): Summary {
    const { history, settings } = request;
    const summary = new Summary(
      renderSummary(history, textsOf(request), cut, settings.rule, files),
    );
    this.#byDigest.set(summary.digest, summary);
    return summary;
  }

  /** The summary of a decision that has a cut. */
  of(request: Summarised, { cut, digest = "" }: Decision): Summary | undefined {
    return cut && (this.#byDigest.get(digest) ?? this.render(request, cut));
  }
}
