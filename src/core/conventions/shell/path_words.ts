// Finds the words of any text that could be a file's path. A word too many costs nothing, since it
// matters only if a file has that name.

const WORD = /[\p{L}\p{M}\p{N}_.\/\\@~+*\-]+/gu;
/** Routes such as `app/(shop)/[id]/page.tsx` and `routes/$id.tsx` have brackets in their names. */
const ROUTE = /[\p{L}\p{M}\p{N}_.\/@~+$()[\]-]+/gu;
const QUOTED = /"[^"'\n]{1,300}"|'[^"'\n]{1,300}'/g;
const EXTENSION = /\.\p{L}[\p{L}\p{N}_-]*$/u;
const BARE_NAME = /^(?:[A-Z][a-z]+file|(?:just|make)file|README|LICEN[CS]E|CHANGELOG|CODEOWNERS)$/;

const PATH_CHARS = 300;
const TEXT_CHARS = 1_000_000;
const MOST_PATHS = 1000;

/** Whether a path ends in a name that a folder would hardly have. */
export function looksLikeFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return name.length <= PATH_CHARS && (EXTENSION.test(name) || BARE_NAME.test(name));
}

/** Whether a word has a folder, an extension or a well-known name. */
function looksLikePath(word: string): boolean {
  if (word.length > PATH_CHARS || word.startsWith("//") || word.includes("\n")) return false;
  if (word.includes("/")) return /[\p{L}\p{N}*]/u.test(word);
  return looksLikeFile(word);
}

/** A copy that does not keep alive the long text that it was cut from, as a slice does in V8. */
export function detached(text: string): string {
  return JSON.parse(JSON.stringify(text));
}

function* candidatesIn(text: string): Generator<string> {
  for (const [word] of text.matchAll(WORD)) {
    if (word.length > PATH_CHARS) continue;
    const bare = word.replace(/[.\\]+$/, "");
    yield bare;
    // A backslash is a folder on Windows, and an escape such as `\n` in a string.
    if (bare.includes("\\")) yield* bare.split(/\\[nt]?/);
  }
  for (const [word] of text.matchAll(ROUTE)) {
    if (/\/[[($]/.test(word)) yield word;
  }
  for (const [quoted] of text.matchAll(QUOTED)) {
    if (quoted.includes(" ") && EXTENSION.test(quoted.slice(-20, -1))) yield quoted.slice(1, -1);
  }
}

/** The path-like words of a text, each once: at most 1,000, from its first million characters. */
export function pathsIn(text: string): string[] {
  const paths = new Set<string>();
  for (const word of candidatesIn(text.slice(0, TEXT_CHARS))) {
    if (looksLikePath(word)) paths.add(word);
    if (paths.size === MOST_PATHS) break;
  }
  return [...paths].map(detached);
}
