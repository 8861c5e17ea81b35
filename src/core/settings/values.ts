// How the text of a flag or a variable becomes a value.

import { resolve } from "node:path";
import { dayOf, firstOfLast } from "../../base/system/days.ts";
import { UsageError } from "../../base/system/errors.ts";
import { home } from "../../base/system/paths.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { Threshold } from "../compaction/limit.ts";

/** A kind of value. `parse` gives undefined for text that is not one. */
export interface ValueType<T> {
  /** Completes "expected …". */
  expected: string;
  parse(text: string): T | undefined;
}

/** The value, or a usage error that names its source, the text and what was expected. */
export function parseValue<T>(type: ValueType<T>, text: string, source: string): T {
  const value = type.parse(text.trim());
  if (value !== undefined) return value;
  const shown = printable(masked(text), 200);
  throw new UsageError(`${source}: invalid value "${shown}"; expected ${type.expected}`);
}

/** A URL, or what was meant for one, without the parts that may be a credential. */
export function masked(text: string): string {
  return text.replace(/[^/]*@|(?<=\?).+|\bsk-[\w-]+/g, "…");
}

const DIGITS = String.raw`\d+(?:_\d+)*|[1-9]\d{0,2}(?:,\d{3})+`;
// "128.000" is a thousand times more in some countries than in others, so a fraction needs a unit.
const AMOUNT = new RegExp(String.raw`^(?:(${DIGITS})|(\d+\.\d+)(?= ?[a-z])) ?([a-z]*)$`, "i");
const DOLLARS = new RegExp(String.raw`^\$?((?:${DIGITS})(?:\.\d+)?)$`);

function amount(expected: string, min: number, units: Record<string, number>): ValueType<number> {
  return {
    expected,
    parse(text) {
      const [, whole, fraction, unit = ""] = AMOUNT.exec(text) ?? [];
      const factor = Number(units[unit.toLowerCase()]);
      const value = Math.round(Number((whole ?? fraction)?.replace(/[_,]/g, "")) * factor);
      return Number.isSafeInteger(value) && value >= min ? value : undefined;
    },
  };
}

const COUNT_UNITS = { "": 1, k: 1e3, m: 1e6 };

/** 128000, 128k, 1m, 128_000 or 128,000. */
export const count = (min = 0): ValueType<number> =>
  amount(`a count of ${min} or more, such as 500, 128k or 128,000`, min, COUNT_UNITS);

/** A count of tokens, or a share of the model's window. */
export const threshold: ValueType<Threshold> = {
  expected: "a count such as 128k or 128,000, or a share of the window from 1% to 100%",
  parse(text) {
    const share = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1]);
    return share >= 1 && share <= 100 ? `${share}%` : count(1).parse(text);
  },
};

export const price: ValueType<number> = {
  expected: "US dollars for a million tokens, such as 3 or 0.25",
  parse: (text) => /^\d+(?:\.\d+)?$/.test(text) ? Number(text) : undefined,
};

/** 5, $5 or 5.00. A shell turns an unquoted `$20` into 0, and `$2.50` into .50, so those are refused. */
export const dollars: ValueType<number> = {
  expected: "US dollars above 0, such as 5 or 0.50 (in a shell, leave out the $ or quote it)",
  parse(text) {
    const value = Number(DOLLARS.exec(text)?.[1]?.replace(/[_,]/g, ""));
    return value > 0 && Number.isFinite(value) ? value : undefined;
  },
};

/** A count within bounds. */
export const between = (min: number, max: number): ValueType<number> => ({
  expected: `a number from ${min} to ${max}`,
  parse: (text) => [count(min).parse(text)].find((value) => value !== undefined && value <= max),
});

/** A count of bytes, which may also be in KiB, MB and their like. */
export const size: ValueType<number> = amount("a size in bytes, such as 500k or 256MiB", 1, {
  ...COUNT_UNITS,
  ...{ g: 1e9, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
});

/** Milliseconds, from seconds or a number with its unit. */
export const timeSpan: ValueType<number> = amount("a time such as 90s, 20m or 2h", 1, {
  "": 1000,
  ...{ ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 },
});

export const boolean: ValueType<boolean> = {
  expected: "1/0, true/false, yes/no or on/off",
  parse: (text) =>
    /^(?:1|true|yes|on)$/i.test(text) || (/^(?:0|false|no|off)$/i.test(text) ? false : undefined),
};

export const port: ValueType<number> = {
  expected: "a port from 0 to 65535",
  parse: (text) => /^\d+$/.test(text) && Number(text) <= 65535 ? Number(text) : undefined,
};

export const host: ValueType<string> = {
  expected: "a host name or an IP address, without a port",
  parse(text) {
    const bare = text.replace(/^\[(.*)\]$/, "$1");
    return /^[\w.-]+$/.test(bare) || URL.canParse(`http://[${bare}]`) ? bare : undefined;
  },
};

export const url: ValueType<string> = {
  expected: "an http:// or https:// URL",
  parse: (text) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? text : undefined,
};

/** An absolute path. A shell does not expand the `~` in `--flag=~/x`, so it is done here. */
export const path: ValueType<string> = {
  expected: "a path",
  parse: (text) => text === "" ? undefined : resolve(text.replace(/^~(?=\/|$)/, () => home())),
};

/** Names separated by commas; none at all is a list too. */
export const names: ValueType<readonly string[]> = {
  expected: "names separated by commas",
  parse: (text) => text.split(",").map((name) => name.trim()).filter(Boolean),
};

/** One of a few words, in any case. */
export function oneOf<const T extends string>(...words: T[]): ValueType<T> {
  return {
    expected: words.join(" or "),
    parse: (text) => words.find((word) => word === text.toLowerCase()),
  };
}

export const instanceName: ValueType<string> = {
  expected: "1 to 32 letters, digits, - or _",
  parse: (text) => /^[\w-]{1,32}$/.test(text) ? text : undefined,
};

/** One count, or several separated by commas. "128,000" is one. */
export const counts: ValueType<number[]> = {
  expected: "a count such as 64k, or a list such as 32k,64k,128k",
  parse(text) {
    const items = text.split(/,(?!\d{3}(?![\w.]))/).map((item) => count(1).parse(item.trim()));
    return items.every((item) => item !== undefined) ? items : undefined;
  },
};

/** A local day as YYYY-MM-DD, from a date or a time ago. `7d` is seven days with today. */
export const day: ValueType<string> = {
  expected: "a date such as 2026-01-31, or a time ago such as 7d",
  parse(text) {
    const ago = /[hdw]$/i.test(text) ? timeSpan.parse(text) : undefined;
    if (ago && /[dw]$/i.test(text)) return firstOfLast(Math.ceil(ago / 86_400_000));
    if (ago) return dayOf(new Date(Math.max(0, Date.now() - ago)));
    const [, year, month, date] = /^(\d{4})[-/](\d\d?)[-/](\d\d?)$/.exec(text)?.map(Number) ?? [];
    const time = new Date(Number(year), Number(month) - 1, date);
    return time.getMonth() + 1 === month ? dayOf(time) : undefined;
  },
};
