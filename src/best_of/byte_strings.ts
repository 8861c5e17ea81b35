// A file's name is any bytes, and decoding one that is not UTF-8 gives the name of another file.

import { Buffer, isUtf8 } from "node:buffer";
import { causeOf, UserError } from "../system/errors.ts";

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
export async function exchangeBytes(
  program: string,
  options: Deno.CommandOptions,
  input: ByteString,
  called: string,
): Promise<ByteString> {
  let child;
  try {
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    child = new Deno.Command(program, { ...options, ...pipes, detached: true }).spawn();
  } catch (error) {
    throw new UserError(`cannot run ${program}: ${causeOf(error)}`);
  }
  // If it exits without reading, its own message says more than a broken pipe does.
  const feeding = new Blob([Buffer.from(input, "latin1")]).stream().pipeTo(child.stdin)
    .catch(() => {});
  const [{ success, code, stdout, stderr }] = await Promise.all([child.output(), feeding]);
  if (success) return Buffer.from(stdout).toString("latin1");
  const complaint = Buffer.from(stderr).toString().trim() || `exit ${code}`;
  throw new UserError(`\`${called}\` failed: ${complaint}`);
}
