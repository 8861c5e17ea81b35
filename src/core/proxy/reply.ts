import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { type Bytes, concat, decode } from "../../base/wire/bytes.ts";
import { canDecode, codingsOf, decodeBody, decodeStream } from "../../base/wire/encoding.ts";
import { tryParse } from "../../base/wire/json.ts";
import { type ChunkReader, frugalReader } from "../../base/wire/read.ts";
import type { Refusal } from "../engine/refusal.ts";
import { endToEnd } from "../upstreams/sender.ts";
import type { Tap } from "./tap.ts";

const HOLD_OPENING_MS = 2000;
const HOLD_ERROR_MS = 10_000;
const MOST_HELD_BYTES = 4 * 1024 * 1024;

/** A provider's response on its way to the client. Until it is relayed it can still be discarded. */
export class Reply {
  #held: Bytes[] = [];
  /** A read that is under way or has ended the body, and that the client has yet to see. */
  #next: Promise<Bytes | undefined> | undefined;

  private constructor(
    private readonly response: Response,
    private readonly headers: Headers,
    private readonly reader?: ChunkReader,
    private tap?: Tap,
  ) {}

  /** `tap` reads the body if the response is a success. */
  static async to(response: Response, tap?: Tap): Promise<Reply> {
    const { ok, body, headers } = response;
    const codings = codingsOf(headers);
    if (!body) return new Reply(response, endToEnd(headers));
    if (!ok || !canDecode(codings)) tap = undefined;
    if (!tap || codings.length === 0) {
      return new Reply(response, endToEnd(headers), frugalReader(body), tap);
    }
    // A server that compresses although asked not to is decoded once, for the tap and the client.
    const decoded = await decodeStream(body, codings);
    const fresh = endToEnd(headers, "content-encoding", "content-length");
    return new Reply(response, fresh, decoded.getReader(), tap);
  }

  get status(): number {
    return this.response.status;
  }

  /** Holds back an error's body, or a stream's opening, to see whether this is a refusal. */
  async refusal(): Promise<Refusal | undefined> {
    const { status, tap } = this;
    if (tap) {
      await this.#holdUntil(() => tap.opened, HOLD_OPENING_MS);
      return tap.refusal === undefined ? undefined : { status, error: tap.refusal };
    }
    if (status < 400) return undefined;
    await this.#holdUntil(() => false, HOLD_ERROR_MS);
    const text = await decodeBody(concat(this.#held), codingsOf(this.headers), MOST_HELD_BYTES)
      .then(decode, () => "");
    return { status, error: tryParse(text) ?? text };
  }

  discard(): void {
    this.reader?.cancel().catch(() => {});
  }

  /** The response for the client. `onEnd` is called once, with the error if the body broke. */
  relay(onEnd: (error?: unknown) => void = () => {}): Response {
    const { status, statusText } = this.response;
    const init = { status, statusText, headers: this.headers };
    if (!this.reader) {
      onEnd();
      return new Response(null, init);
    }
    let ended = false;
    const end = (error?: unknown) => {
      if (!ended) onEnd(error);
      ended = true;
    };
    const pull = async (client: ReadableStreamDefaultController<Bytes>) => {
      try {
        const chunk = this.#held.length > 0 ? concat(this.#held.splice(0)) : await this.#take();
        if (chunk) return client.enqueue(chunk);
        end();
        client.close();
      } catch (error) {
        end(error);
        client.error(error);
      }
    };
    const cancel = () => {
      end();
      this.discard();
    };
    // Nothing is read until the client wants it, so a slow client slows its own stream.
    return new Response(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), init);
  }

  async #holdUntil(enough: () => boolean, ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    for (let bytes = 0; !enough() && bytes < MOST_HELD_BYTES;) {
      this.#next = this.#read();
      const chunk = await within(deadline - performance.now(), this.#next).catch(() => undefined);
      if (chunk === TIMED_OUT || !chunk) return;
      this.#next = undefined;
      this.#held.push(chunk);
      bytes += chunk.length;
    }
  }

  #take(): Promise<Bytes | undefined> {
    const next = this.#next ?? this.#read();
    this.#next = undefined;
    return next;
  }

  async #read(): Promise<Bytes | undefined> {
    const chunk = (await this.reader?.read())?.value;
    try {
      if (chunk) this.tap?.feed(chunk);
      else this.tap?.end();
    } catch {
      // An answer that cliff cannot read is still the client's.
      if (this.tap) this.tap.opened = true;
      this.tap = undefined;
    }
    return chunk;
  }
}
