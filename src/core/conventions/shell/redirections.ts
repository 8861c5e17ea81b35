// Where a command's input comes from, and where its output goes.

import type { HereDoc, Redirection } from "unbash";
import { mixed, type Piece } from "./effect.ts";
import type { Findings, Place } from "./findings.ts";
import { expand, unknown, type Word } from "./words.ts";

const descriptorOf = ({ descriptor }: Redirection, usual: number) =>
  descriptor === undefined ? usual : descriptor.type === "FileDescriptor" ? descriptor.value : -1;

function targetOf(redirection: Exclude<Redirection, HereDoc>, { scope }: Place): Word {
  const [word, ...others] = redirection.target ? expand(redirection.target, scope.variables) : [];
  return word && others.length === 0 ? word : unknown("");
}

function heredocOf({ body, delimiter, operator, closing }: HereDoc): Piece {
  const isLiteral = delimiter?.quoted || !/[$`\\]/.test(body.text);
  if (!isLiteral || !closing) return mixed([]);
  const text = operator === "<<-" ? body.text.replace(/(^|\n)\t+/g, "$1") : body.text;
  return { is: "text", text, isHeredoc: true };
}

/** The text that stands in the script as a command's input, expanded or not. */
export function inlineInputOf(redirections: readonly Redirection[]): string {
  return redirections.map((each) => {
    if (each.type === "HereDoc") return each.body.text;
    return each.type === "HereString" ? each.target?.value ?? "" : "";
  }).join("\n");
}

/** A command's input; undefined if it is not redirected. */
export function redirectInput(
  redirections: readonly Redirection[],
  place: Place,
  findings: Findings,
): Piece[] | undefined {
  let input: Piece | undefined;
  for (const redirection of redirections) {
    let piece: Piece;
    if (redirection.type === "HereDoc") {
      piece = heredocOf(redirection);
    } else if (redirection.type === "HereString") {
      const { is, text } = targetOf(redirection, place);
      piece = is === "literal" ? { is: "text", text: `${text}\n` } : mixed([]);
    } else if (redirection.operator === "<" || redirection.operator === "<&") {
      const file = targetOf(redirection, place);
      findings.mention([file]);
      piece = redirection.operator === "<" ? findings.open(file, place.scope) : mixed([]);
    } else {
      continue;
    }
    if (descriptorOf(redirection, 0) === 0) input = piece;
  }
  return input && [input];
}

/** Records the files that a command's redirections write, and returns the output that is left. */
export function redirectOutput(
  redirections: readonly Redirection[],
  output: readonly Piece[],
  place: Place,
  findings: Findings,
): readonly Piece[] {
  const writes = redirections.filter((each) => each.type === "Redirect")
    .filter(({ operator }) => operator.includes(">"));
  // With several, which of them gets the text depends on their order and on the shell.
  const content = writes.length === 1 ? output : [mixed([])];
  let left = output;
  for (const redirection of writes) {
    const file = targetOf(redirection, place);
    const { operator } = redirection;
    const isOutput = operator !== "<>" && descriptorOf(redirection, 1) === 1;
    const isStream = (operator === ">&" && /^(?:\d+|-)$/.test(file.text)) ||
      /^\/dev\/(?:std|tty|fd)/.test(file.text);
    if (isStream) {
      // Clients show the two streams in any order.
      findings.isNoisy ||= isOutput;
      if (isOutput) left = [mixed([])];
      continue;
    }
    findings.mention([file]);
    findings.write(file, isOutput ? content : [mixed([])], operator.endsWith(">>"), place);
    if (isOutput) left = [];
  }
  return left;
}
