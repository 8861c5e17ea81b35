// pi turns a skill, its own summaries and the user's shell commands into user messages.

import type { Conventions } from "../../core/conventions/contract.ts";
import { looksUp } from "../../core/conventions/file_calls.ts";
import { ranByUser } from "../../core/conventions/shell_calls.ts";
import {
  argument,
  directive,
  type Meaning,
  output,
  pathAfter,
  report,
  skillAt,
  skillIfRead,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";

/** One system message can change several sections, and a section can hold any text. */
const NEXT_SECTION = /\n\n(?=(?:Updated|Removed) system prompt section ")/;

export const conventions: Conventions = {
  identity: {
    name: "pi",
    userAgent: /^pi(?:\/|$)/,
    introduction: /^You are an? [\w ]{1,40} (?:operating|running) inside pi\b/,
    folder: pathAfter(String.raw`(?:Current working directory: |<cwd>\\n)`),
  },
  wrappers: [],
  mcp: {
    name: /^mcp__(.+?)(?:__(.+))?$/,
    deferred: /^- (mcp__\w+) \((?:codemode|tool_search)\)/gm,
    turnOff: (server) => `type /mcp, select ${JSON.stringify(server)} and disable it`,
  },
  leavesThreadOn: "thread_unsupported_request",
  startsIn:
    /(?:^|\n)(?:Current working directory: (?=.{1,1000}\n?$)|<cwd>\n(?=.{1,1000}\n<\/cwd>))(.+)/,
  attaching: {
    toolMedia: /^Tool result image:$/,
    fileElement: { opens: /^<file name="([^"\n]{1,1000})">\n/gm, closes: "\n</file>" },
  },
  notes: [
    {
      opens: /^<skill name="[^"\n]{1,200}" location="([^"\n]{1,700})">\n/,
      also: "block",
      means: ([, path = ""], text) => skillAndWords(path, text),
    },
    {
      opens:
        /^The conversation history before this point was compacted into the following summary:/,
      also: "block",
      means: directive("earlier summary"),
    },
    {
      opens: /^The following is a summary of a branch that this conversation came back from:/,
      also: "block",
      means: report("abandoned branch"),
    },
    {
      opens: /^Ran `([^\n]{1,900})`\n(?:```\n|\(no output\))/,
      also: "block",
      means: ([, command = ""], text) =>
        endsAsPiWroteIt(text) ? usersCommand(command, text) : words(text),
    },
    {
      opens: /^Updated system prompt section "([\w-]{1,100})":\n/,
      closes: NEXT_SECTION,
      means: ([, name]) => directive(`system prompt section ${name}`),
    },
    {
      opens: /^Removed system prompt section "([\w-]{1,100})"\./,
      closes: NEXT_SECTION,
      means: ([, name]) => directive(`system prompt section ${name}`),
    },
    {
      // From the plan mode that ships with pi as an extension.
      opens: /^\[(?:PLAN MODE ACTIVE|EXECUTING PLAN - Full tool access enabled)\]\n/,
      also: "block",
      means: ([opening]) => directive("plan mode", { isPlanning: opening.includes("ACTIVE") }),
    },
  ],
  tools: [
    // Not framed: the result is the file as it is.
    {
      name: "read",
      files: files.read,
      takes: "path",
      subject: argument("path"),
      answered: (text, path) => skillIfRead(path, text),
    },
    {
      name: /edit|write/,
      takes: "path",
      subject: argument("path"),
      files: files.edit,
    },
    { name: /find|ls/, subject: argument("pattern", "path"), files: looksUp },
    { name: "bash", claims: files.hasShellNotice, subject: argument("command"), files: files.bash },
    {
      name: "grep",
      claims: files.hasMatches,
      subject: argument("pattern", "path"),
      files: files.grep,
    },
  ],
};

/** What the user typed after `/skill:name` follows the skill in the same block. */
function skillAndWords(path: string, text: string): Meaning[] {
  const closing = "\n</skill>";
  const at = text.indexOf(`${closing}\n\n`);
  if (at < 0) return [skillAt(path)];
  const end = at + closing.length;
  return [skillAt(path, { text: text.slice(0, end) }), words(text.slice(end))];
}

function usersCommand(command: string, text: string): Meaning[] {
  const hasFailed = /\n\n(?:\(command cancelled\)|Command exited with code)/.test(text.slice(-700));
  return [output(command), ...ranByUser(command, !hasFailed)];
}

/** A user may open a message the same way, and go on to say what to do about it. */
function endsAsPiWroteIt(text: string): boolean {
  return /\n(?:```|\(no output\)|\(command cancelled\)|Command exited with code \d+|\[Output truncated\.[^\n]*\])$/
    .test(text.trimEnd().slice(-600));
}
