import type { OwnMessage, Rendered } from "../compaction/summary.ts";
import type { Dialect, Marker } from "../dialects/dialect.ts";
import { type Bytes, encode, sha256 } from "../wire/bytes.ts";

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
