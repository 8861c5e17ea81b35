// What a provider means by a refusal. Its status decides little: one reports overflow as 401, and
// another a rate limit as 413.

import { isObject, tryParse } from "../../base/wire/json.ts";

/** A provider's error: its status, and its body, parsed if that is JSON. */
export interface Refusal {
  status: number;
  error: unknown;
}

/** "other" is a refusal that cliff has no remedy for. */
export type Meaning = "overflow" | "attachments" | "thinking-binding" | "role-order" | "other";

const PROMPT = "(?:prompt|input|context|conversation|history|request|messages|payload|token count)";
const WINDOW =
  "(?:context (?:length|window|size|limit)|(?:max|maximum)(?: allowed)? (?:input|prompt|seq|sequence|model) (?:length|len|tokens?)|(?:model|input|prompt) token limit|n ctx)";
const EXCEEDS =
  "(?:exceed\\w*|(?:longer|larger|greater|more) than|too (?:long|large|big)|overflow\\w*|beyond|not fit)";
const pattern = (source: string) => new RegExp(source, "u");

/**
 * The first row that matches wins. Rows see the error's text in lower case, with underscores as
 * spaces. To teach cliff a wording, add a row here and its example to the tests.
 */
// deno-fmt-ignore
const WORDINGS: readonly (readonly [Meaning, RegExp])[] = [
  ["thinking-binding", /bound to a different (?:conversation|prefix|context)/],
  ["role-order", /roles? must alternate|(?:must|should) alternate between|roles should be alternating/],
  ["role-order", /(?:successive|consecutive) user(?: or assistant)? (?:messages|roles|turns)/],
  ["role-order", /multiple "?user"? roles in a row/],

  // Limits that read like overflow, but that a shorter history does not cure.
  ["other", /rate.?limit|throttl|per[ -](?:minute|min|hour|day|second)|\b[tr]p[md]\b|please wait/],
  ["other", /quota|credits?\b|billing|balance|afford|budget has|usage limit|spend|overloaded/],
  ["other", /\b(?:daily|weekly|monthly)\b|for (?:this|your) (?:api )?(?:key|account|org)/],
  ["attachments", /many.image request|too (?:many|much) (?:images|media|documents|pdfs?|(?:pdf )?pages)|(?:image|page) (?:count|number)\b|(?:number|count) of (?:input )?(?:images|documents|pages)/],
  ["attachments", /(?:at most|maximum of|more than|up to|limit of) \d[\d,]* (?:pdf |input )?(?:image|pages|documents)|(?:images|pages)[^|]{0,40}exceeds? (?:the )?(?:supported |allowed )?(?:max|limit|page limit)/],
  ["other", /(?:image|file|pdf|audio|video|document|schema|description|name)s?(?: \w+)? (?:is |are )?(?:exceeds?|too (?:large|long|big))/],
  ["other", /too many (?:tools|files|functions)|(?:tool|function) count|array too long/],
  ["other", /invalid '(?![^']*\.(?:content|output)\b)|^[^']*string too long/],
  ["other", /^(?![^]*(?:input|prompt|messages))[^]*\b(?:max|new|output|completion) tokens\b[^]{0,30}(?:exceed|too large|>|must be|cannot|超)/],

  ["overflow", pattern(`${WINDOW}[^]{0,80}${EXCEEDS}|${EXCEEDS}[^]{0,80}${WINDOW}`)],
  ["overflow", pattern(`${WINDOW} (?:is|of) (?:only )?\\d|(?:exceed|over) context|context (?:the )?overflow`)],
  ["overflow", pattern(`${PROMPT}(?: (?:body|entity|length|size|text))? (?:is |are |was )?too (?:long|large|big)`)],
  ["overflow", pattern(`(?:prompt|input|total|message) (?:message )?(?:tokens?|length|size)[^]{0,40}${EXCEEDS}`)],
  ["overflow", pattern(`${PROMPT} (?:has |have )?exceed\\w* (?:the )?(?:max\\w* (?:length|size)|token limit)`)],
  ["overflow", /(?:body|payload|request|entity|content.length)(?: (?:body|size|length))?(?: of \S+(?: \w+)?| \([^)]{1,30}\))? (?:is |has )?(?:too (?:large|big)|exceed\w* [^|]{0,50}(?:\d ?(?:[kmg]i?b|bytes)|size|limit))/],
  ["overflow", /(?:max\w*|allowed) (?:request |message )?(?:body|payload) size|message larger than max|payloadtoolarge|length limit exceeded|exceed\w* (?:the )?limit on max bytes/],
  ["overflow", /too many (?:input |prompt |total text )?(?:tokens|bytes)|tokens? limit (?:exceeded|reached)/],
  ["overflow", /exceed\w* (?:the )?max\w* (?:message |number of |prompt )?tokens|max prompt tokens exceeded/],
  ["overflow", /reduce the length of (?:the |your )?(?:messages|prompt|input)|range of input length/],
  ["overflow", /(?:input|prompt)[^|]{0,60}(?:only supports up to|tokens\) is too long)|tokens in (?:the )?request more than/],
  ["overflow", /at 'body' failed to satisfy constraint: member must have length less/],
  ["overflow", /supports only \d+k context|inputs\W+ tokens \+|inputs\W+ must have less than|string too long/],
  ["overflow", /(?:prompt|输入|上下文|对话).{0,12}(?:超长|过长|超过|超出)|(?:超过|超出).{0,12}(?:上下文|最大长度)/],
];

/** The fields of an error that are the provider's own words. Others may echo the request. */
const WORDS =
  /^(?:errors?|message|msg|detail|details|code|type|reason|raw|metadata|body|description|base_resp|status_msg|innererror)$/i;
const MOST_CHARS = 4000;

/** An error's own words, as the table reads them. */
export function wordsOf(error: unknown, depth = 0): string {
  if (depth > 8) return "";
  if (typeof error === "string") {
    // Gateways quote the provider's JSON.
    const quoted = /^\s*[{[]/.test(error) ? tryParse(error) : undefined;
    if (quoted !== undefined) return wordsOf(quoted, depth + 1);
    return error.slice(0, MOST_CHARS).toLowerCase().replace(/[_\s]+/g, " ");
  }
  const parts = isObject(error)
    ? Object.entries(error).filter(([key]) => WORDS.test(key)).map(([, value]) => value)
    : Array.isArray(error)
    ? error.slice(0, 10)
    : [];
  return parts.map((part) => wordsOf(part, depth + 1)).filter(Boolean).join(" | ")
    .slice(0, MOST_CHARS);
}

/** What a refusal means. */
export function classify({ status, error }: Refusal): Meaning {
  if (status === 429 || status === 402) return "other";
  const words = wordsOf(error);
  const meaning = WORDINGS.find(([, wording]) => wording.test(words))?.[0];
  return meaning ?? (status === 413 ? "overflow" : "other");
}
