// Reads the tool calls in one of Codex's JavaScript scripts, without running it.

/** A word, a sign or a string. A string has a `value` only if nothing is computed in it. */
interface Token {
  text: string;
  value?: string;
}

export interface ScriptCall {
  tool: string;
  /** Its argument, if that is a string or an object of plain values that the script spells out. */
  input?: string | Record<string, string>;
}

export interface Script {
  calls: ScriptCall[];
  /** Each call is made once and awaited, in order, and an error in one ends the script. */
  isStraight: boolean;
  /** It is one call, and prints that call's `output` and nothing else. */
  printsBareOutput: boolean;
}

const STRING = '""';
const WORD_OR_SIGN = /[\w$]+|=>|&&|\|\||\?\?|[^]/y;
const BRANCHES = new Set(
  "if for while do switch try catch function return exit => && || ? ?? /".split(" "),
);
const PRINTS_OUTPUT =
  /^(?:text \( \( await CALL \) \. output \)|(?:const|let) (\w+) = await CALL (?:; )?text \( \1 \. output \))(?: ;)?$/;
const ESCAPES: Record<string, string> = {
  "n": "\n",
  "t": "\t",
  "r": "\r",
  "b": "\b",
  "f": "\f",
  "v": "\v",
  "0": "\0",
  "\n": "",
};
const ESCAPE = /\\(?:u\{(10[\da-f]{4}|[\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|([^]))/gi;

export function readScript(source: string): Script {
  const tokens = tokensOf(source);
  const constants = constantsIn(tokens);
  const calls: ScriptCall[] = [];
  let isStraight = !tokens.some(({ text }) => BRANCHES.has(text));
  let outline = "";
  for (const [at, { text }] of tokens.entries()) {
    if (text !== "tools") continue;
    const isCall = tokens[at + 1]?.text === "." && tokens[at + 3]?.text === "(";
    const { input, end } = (isCall && argumentAt(tokens, at + 4, constants)) || {};
    calls.push({ tool: isCall ? tokens[at + 2]?.text ?? "" : "", input });
    isStraight &&= tokens[at - 1]?.text === "await";
    if (calls.length > 1 || end === undefined) continue;
    const around = [...tokens.slice(0, at), { text: "CALL" }, ...tokens.slice(end + 1)];
    outline = around.map(({ text }) => text).join(" ");
  }
  return { calls, isStraight, printsBareOutput: calls.length === 1 && PRINTS_OUTPUT.test(outline) };
}

function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length;) {
    const char = source.charAt(at);
    if (char.trim() === "") at++;
    else if (source.startsWith("//", at)) at = after(source, "\n", at);
    else if (source.startsWith("/*", at)) at = after(source, "*/", at + 2);
    else if ("\"'`".includes(char)) {
      const end = closingQuote(source, at);
      const isRaw = tokens.slice(-3).map(({ text }) => text).join("") === "String.raw";
      if (isRaw) tokens.length -= 3;
      const body = source.slice(at + 1, end);
      const isKnown = source[end] === char && !(char === "`" && isComputed(body));
      tokens.push({ text: STRING, value: !isKnown ? undefined : isRaw ? body : unescaped(body) });
      at = end + 1;
    } else {
      WORD_OR_SIGN.lastIndex = at;
      const text = WORD_OR_SIGN.exec(source)?.[0] ?? char;
      tokens.push({ text });
      at += text.length;
    }
  }
  return tokens;
}

function after(source: string, closing: string, from: number): number {
  const at = source.indexOf(closing, from);
  return at < 0 ? source.length : at + closing.length;
}

function closingQuote(source: string, start: number): number {
  const quote = source[start];
  let at = start + 1;
  while (at < source.length && source[at] !== quote && (source[at] !== "\n" || quote === "`")) {
    at += source[at] === "\\" ? 2 : 1;
  }
  return at;
}

function isComputed(template: string): boolean {
  return template.replace(/\\[^]/g, " ").includes("${");
}

function unescaped(body: string): string {
  return body.replace(ESCAPE, (_all, point?: string, unit?: string, byte?: string, char = "") => {
    const code = point ?? unit ?? byte;
    return code ? String.fromCodePoint(parseInt(code, 16)) : ESCAPES[char] ?? char;
  });
}

/** The names that are declared once, as `const name = "…"`. */
function constantsIn(tokens: readonly Token[]): Map<string, string | undefined> {
  const constants = new Map<string, string | undefined>();
  for (const [at, { text }] of tokens.entries()) {
    if (text !== "const") continue;
    const [name, sign, literal, next] = tokens.slice(at + 1, at + 5);
    if (!name) continue;
    const isPlain = sign?.text === "=" && /^[;\w]/.test(next?.text ?? ";");
    constants.set(name.text, isPlain && !constants.has(name.text) ? literal?.value : undefined);
  }
  return constants;
}

/** The argument that starts at a token, and the position of the bracket that ends its call. */
function argumentAt(
  tokens: readonly Token[],
  start: number,
  constants: ReadonlyMap<string, string | undefined>,
): { input: ScriptCall["input"]; end: number } | undefined {
  const textAt = (at: number) => tokens[at]?.text ?? "";
  const valueAt = (at: number) => tokens[at]?.value ?? constants.get(textAt(at));
  if (textAt(start) !== "{") {
    return textAt(start + 1) === ")" ? { input: valueAt(start), end: start + 1 } : undefined;
  }
  const fields = new Map<string, string>();
  let at = start + 1;
  while (textAt(at) !== "}") {
    const name = tokens[at]?.value ?? textAt(at);
    // Without a colon the name is the value too.
    if (textAt(at + 1) === ":") at += 2;
    const value = valueAt(at);
    if (value !== undefined) fields.set(name, value);
    else if (textAt(at) === "[") {
      do at++; while (textAt(at) === STRING || textAt(at) === ",");
    } else if (!/^(?:\d[\d_]*|true|false|null)$/.test(textAt(at))) return undefined;
    if (textAt(++at) === ",") at++;
    else if (textAt(at) !== "}") return undefined;
  }
  return textAt(at + 1) === ")" ? { input: Object.fromEntries(fields), end: at + 1 } : undefined;
}
