const encoder = new TextEncoder();
// A byte-order mark is not JSON, so it must reach the parser rather than vanish.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Text as UTF-8. */
export const encode = (text: string): Uint8Array<ArrayBuffer> => encoder.encode(text);

/** UTF-8 as text. */
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);
