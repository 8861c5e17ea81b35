import { createParser } from "eventsource-parser";

/** Takes a response's bytes as they come, and hands on each event in them. */
export interface EventReader {
  feed(chunk: Uint8Array): void;
  end(): void;
}

/** Gets an event's JSON, and its name if the framing gives it one. */
export type OnEvent = (data: string, name?: string) => void;

/** A single event or JSON body above this is relayed without being read. */
const MOST_CHARS = 32_000_000;

/**
 * Reads server-sent events, or one JSON body as one event. The first byte tells which, because the
 * ChatGPT backend may send no content type.
 */
export function eventsOrJson(onEvent: OnEvent): EventReader {
  const decoder = new TextDecoder();
  let format: "events" | "json" | "unread" | undefined;
  let json = "";
  let charsSinceEvent = 0;
  const parser = createParser({
    onEvent({ event, data }) {
      charsSinceEvent = 0;
      onEvent(data, event);
    },
  });
  return {
    feed(chunk) {
      if (format === "unread") return;
      const text = decoder.decode(chunk, { stream: true });
      if (!format && text.trim() !== "") format = /^\s*[{[]/.test(text) ? "json" : "events";
      charsSinceEvent += text.length;
      if (charsSinceEvent > MOST_CHARS) format = "unread";
      if (format === "json") json += text;
      else parser.feed(text);
    },
    end() {
      if (format === "json") onEvent(json);
      json = "";
    },
  };
}
