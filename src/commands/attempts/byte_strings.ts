// A file's name is any bytes, and decoding one that is not UTF-8 gives the name of another file.

import { Buffer, isUtf8 } from "node:buffer";
import { output } from "../../base/system/processes.ts";

/** Bytes, one to a character, so that they can be split, joined and used as keys. */
export type ByteString = string;

/** A text's UTF-8. */
export const bytesOf = (text: string): ByteString => Buffer.from(text).toString("latin1");

/** The text, with U+FFFD for whatever is not UTF-8. */
export const textOf = (bytes: ByteString): string => Buffer.from(bytes, "latin1").toString();

/** Whether `textOf` loses nothing. */
export const isText = (bytes: ByteString): boolean => isUtf8(Buffer.from(bytes, "latin1"));

/** The path of a name inside a folder. */
export const pathIn = (folder: string, name: ByteString): ByteString =>
  `${bytesOf(folder)}/${name}`;

/** The folders that lead to a relative name, outermost first: `a` and `a/b` for `a/b/c`. */
export function foldersAbove(name: ByteString): ByteString[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

/**
 * Runs a program to its end, with bytes in and out. It is out of reach of Ctrl-C, which must leave
 * it time to save. A failure is an error that quotes it as `called`.
 */
export function exchangeBytes(
  program: string,
  options: Deno.CommandOptions,
  input: ByteString,
  called: string,
): Promise<ByteString> {
  return output([program], { ...options, detached: true }, { input, called, encoding: "latin1" });
}
