// The notes and tools of Cline 3. It has no side requests: the one for its own summary is a
// conversation by itself.

import { object, parseEmbedded, string } from "../../base/wire/json.ts";
import type { NoteKind, Tool } from "../../core/conventions/contract.ts";
import { delegates, stringsIn } from "../../core/conventions/file_calls.ts";
import { patchTool } from "../../core/conventions/patch.ts";
import {
  argument,
  directive,
  PASSING,
  reference,
  report,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";
import { readSeveral } from "./reads.ts";

const MODE_NOTICE =
  /^<mode_notice>The user switched from \w+ mode to \w+ mode[^<]{0,80}<\/mode_notice>/;
/** The APIs without a flag for a failed call have only this. */
const FAILED = /^\{"error":/;

export const BLOCKS: readonly NoteKind[] = [
  {
    opens: MODE_NOTICE,
    means: (
      [notice],
      text,
    ) => [directive("mode", { text: notice }), words(text.slice(notice.length))],
  },
  {
    opens: /^The user approved switching to act mode\. Continue with the approved plan now\.$/,
    means: directive("mode"),
  },
  {
    opens:
      /^(?:<hook_context source="ToolSuccess"|\[SYSTEM\] (?:This run is not complete until|You still have team obligations))/,
    means: PASSING,
  },
];

export const TOOLS: readonly Tool[] = [
  { name: "read_files", subject: files.filesRead, files: readSeveral },
  { name: "editor", takes: "new_text", subject: argument("path"), files: files.editor },
  patchTool("apply_patch", "input"),
  {
    name: "run_commands",
    takes: "commands",
    subject: (input) => stringsIn(input.commands).join("; "),
    files: files.shell,
  },
  {
    name: "skills",
    takes: "skill",
    subject: argument("skill"),
    answered: (text, name) => text.startsWith("<command-name>") ? reference(`skill ${name}`) : [],
  },
  {
    name: "ask_question",
    takes: "options",
    asks: true,
    failed: FAILED,
    answered: (text) => words(text),
  },
  {
    name: "spawn_agent",
    takes: "systemPrompt",
    claims: (text) => text.startsWith('{"text":'),
    subject: argument("task"),
    failed: FAILED,
    files: delegates,
    answered: (text) => report("subagent", string(object(parseEmbedded(text)).text) || undefined),
  },
  { name: /fetch_web_content|submit_and_exit|switch_to_act_mode/ },
];
