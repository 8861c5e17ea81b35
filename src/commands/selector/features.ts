// The three families of features of Soft Group Verification. NaN is a feature that is missing.

import { sha256 } from "../../base/wire/bytes.ts";
import {
  addedIn,
  type Candidate,
  deletedIn,
  filesIn,
  type Hunk,
  identifiersIn,
} from "./candidate.ts";

export type Features = Record<string, number>;

const KEYWORDS = {
  branches: /\b(?:if|elif|else|case)\b/g,
  loops: /\b(?:for|while)\b/g,
  returns: /\breturn\b/g,
  definitions: /\b(?:def|fn|func|function|class)\b/g,
  imports: /\b(?:import|include|require)\b/g,
  error_handling: /\b(?:try|except|catch|raise|throw)\b/g,
  assertions: /\bassert/g,
};
/** The features that also come minus the group's mean, and over its maximum. */
const RELATIVE = ["steps", "calls", "files", "lines", "hunks", "identifiers", "line_length_mean"]
  .concat("line_overlap_mean", "identifier_jaccard");

const known = (values: readonly number[]) => values.filter((value) => !Number.isNaN(value));
const mean = (values: readonly number[]) => values.reduce((a, b) => a + b, 0) / values.length;
const most = (values: readonly number[]) =>
  values.length > 0 ? values.reduce((a, b) => Math.max(a, b)) : NaN;
const missing = (features: Features) =>
  Object.fromEntries(Object.keys(features).map((name) => [name, NaN]));

/** Every feature of each candidate in a group of attempts at one task. */
export function groupFeatures(group: readonly Candidate[]): Features[] {
  const traits = group.map(({ code }) => code && traitsOf(code));
  const rows = group.map((candidate, at): Features => ({
    ...behaviour(candidate),
    ...(candidate.code ? written(candidate.code) : missing(written([]))),
    ...agreement(traits[at], traits.toSpliced(at, 1).filter((other) => other !== undefined)),
  }));
  for (const name of RELATIVE) {
    const values = known(rows.map((row) => row[name] ?? NaN));
    for (const row of rows) {
      row[`${name}_minus_mean`] = (row[name] ?? NaN) - mean(values);
      row[`${name}_over_max`] = (row[name] ?? NaN) / most(values);
    }
  }
  return rows;
}

function behaviour({ steps = NaN, calls = NaN, finished }: Candidate): Features {
  return { steps, calls, finished: finished === undefined ? NaN : Number(finished) };
}

function written(code: readonly Hunk[]): Features {
  const [added, deleted] = [addedIn(code), deletedIn(code)];
  const text = added.join("\n");
  const lengths = added.map(({ length }) => length);
  const average = mean(lengths);
  const share = (others: RegExp) => text.replace(others, "").length / text.length;
  return {
    files: filesIn(code).size,
    lines: added.length + deleted.length,
    added_lines: added.length,
    deleted_lines: deleted.length,
    hunks: code.length,
    identifiers: identifiersIn(code).size,
    line_length_mean: average,
    line_length_max: most(lengths),
    line_length_deviation: Math.sqrt(mean(lengths.map((length) => (length - average) ** 2))),
    indentation: mean(added.map((line) => line.length - line.trimStart().length)),
    alphanumeric_share: share(/[^\p{L}\d]+/gu),
    punctuation_share: share(/[\p{L}\d\s]+/gu),
    ...Object.fromEntries(
      Object.entries(KEYWORDS).map(([name, word]) => [name, text.match(word)?.length ?? 0]),
    ),
  };
}

/** The sets by which two attempts are compared. White space around a line does not count. */
function traitsOf(code: readonly Hunk[]) {
  const changes = code.map(({ added, deleted }) =>
    [...added.map((line) => `+${line.trim()}`), ...deleted.map((line) => `-${line.trim()}`)]
      .filter((line) => line.length > 1)
  );
  const files = filesIn(code);
  // A long name is hashed once, and not for each of its hunks.
  const digests = new Map([...files].map((file) => [file, sha256(file)]));
  return {
    lines: new Set(changes.flat()),
    identifiers: identifiersIn(code),
    files,
    hunks: new Set(
      code.map(({ file }, at) => sha256(`${digests.get(file)}\n${changes[at]?.join("\n")}`)),
    ),
  };
}

type Traits = ReturnType<typeof traitsOf>;

function agreement(own: Traits | undefined, others: readonly Traits[]): Features {
  const overlaps = (trait: keyof Traits) =>
    own ? others.map((other) => jaccard(own[trait], other[trait])) : [];
  const shared = [...own?.identifiers ?? []].filter((name) =>
    others.some((it) => it.identifiers.has(name))
  );
  const features = {
    line_overlap_min: Math.min(...overlaps("lines")),
    line_overlap_mean: mean(overlaps("lines")),
    identifiers_shared: shared.length / (own?.identifiers.size ?? NaN),
    identifier_jaccard: mean(overlaps("identifiers")),
    file_overlap: mean(overlaps("files")),
    hunk_overlap: mean(overlaps("hunks")),
    duplicates: overlaps("hunks").filter((overlap) => overlap === 1).length,
  };
  return own && others.length > 0 ? features : missing(features);
}

/** Two attempts that wrote nothing do not agree on anything. */
function jaccard(a: Set<string>, b: Set<string>): number {
  const both = a.intersection(b).size;
  return both === 0 ? 0 : both / (a.size + b.size - both);
}
