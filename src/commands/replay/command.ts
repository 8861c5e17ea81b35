import { causeOf, UsageError, UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { counted, wrapped } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { StatusLines } from "../../base/terminal/status_lines.ts";
import { screenSize } from "../../base/terminal/style.ts";
import { conversationsIn, type Input, inputsFor } from "../transcripts/files.ts";
import { FORMATS_WITH_FOLDERS } from "../transcripts/mod.ts";
import { detailsOf } from "./details.ts";
import { warningsAbout, wasCompacted } from "./doubts.ts";
import { asJson } from "./json.ts";
import { asPage } from "./page.ts";
import { replay, type ReplayOptions } from "./replay.ts";
import { reportOf } from "./report.ts";
import { asText } from "./text.ts";

interface Output {
  json?: true;
  html?: string;
  details?: true;
  /** The settings that the user gave, as words for a shell. The command to run next repeats them. */
  flags: readonly string[];
}

/** Replays the files and prints the report. False if any of them could not be read. */
export async function replayFiles(
  paths: readonly string[],
  options: Omit<ReplayOptions, "inFull" | "keepText">,
  output: Output,
): Promise<boolean> {
  const inputs = inputsFor(paths).filter(({ path, expected }) => expected || path !== output.html);
  if (output.html) refuseToOverwrite(output.html, inputs);
  const inFull = Boolean(output.details || output.json);
  const status = new StatusLines();
  const replayed = [];
  let allRead = true;
  const fail = (text: string) => {
    allRead = false;
    status.say(`cliff: ${text}`);
  };
  const found = conversationsIn(inputs, {
    progress: (done) =>
      status.show([`replaying ${done + 1} of ${inputs.length}: ${inputs[done]?.path}`]),
    warn: (text) => status.say(`cliff: warning: ${text}`),
    fail,
  });
  for await (const it of found) {
    try {
      replayed.push(await replay(it, { ...options, inFull, keepText: !!output.html }));
    } catch (error) {
      // A bad setting is no fault of this transcript's, and would fail every other too.
      if (error instanceof UsageError) throw error;
      fail(`cannot replay ${it.file}${it.part && ` #${it.part}`}: ${causeOf(error)}`);
    }
  }
  status.show([]);
  // These tell nothing of what cliff would save. JSON lists them, with their doubt.
  const compacted = replayed.filter(wasCompacted);
  const uncut = replayed.filter((it) => !wasCompacted(it));
  for (const text of warningsAbout(output.json ? replayed : uncut)) {
    status.say(`cliff: warning: ${text}`);
  }

  if (output.json) console.log(JSON.stringify(replayed.map(asJson), null, 2));
  if (replayed.length === 0) {
    const where = paths.length > 0
      ? paths.join(", ")
      : `the folders of ${FORMATS_WITH_FOLDERS}; name a file, such as one from \`opencode export\``;
    if (allRead) throw new UserError(`found no conversation in ${where}`);
    return false;
  }
  if (uncut.length === 0) {
    const text = whyLeftOut(compacted.length);
    if (output.html) throw new UserError(`did not write ${output.html}. ${text}`);
    if (!output.json) console.log(wrapped(text, screenSize().columns));
    return allRead;
  }
  const report = reportOf(uncut, output.flags);
  if (compacted.length > 0) report.verdict.paragraphs.push(whyLeftOut(compacted.length));
  const all = output.details ?? false;
  const details = detailsOf(uncut, { all, thresholds: all || options.thresholds.length > 1 });
  if (!output.json) console.log(asText(report, details, all));
  if (output.html) {
    const page = await asPage(report, details);
    await Deno.writeTextFile(output.html, page, { mode: 0o600 }).catch((error) => {
      throw new UserError(`cannot write ${output.html}: ${causeOf(error)}`);
    });
    console.error(printable(`Wrote ${output.html}. It holds text from the transcripts.`));
  }
  return allRead;
}

function whyLeftOut(count: number): string {
  return `Left out: ${counted(count, "conversation")} that had already been compacted, by cliff ` +
    "or by something else that the log does not show. `cliff stats` gives what cliff saved. " +
    "Add --no-calibrate to replay the logged text, at estimated sizes.";
}

function refuseToOverwrite(page: string, inputs: readonly Input[]): void {
  const identity = (path: string) => {
    const file = statOf(path);
    return file && `${file.dev} ${file.ino}`;
  };
  const target = identity(page);
  // `--html *.jsonl` would take the first transcript for the page.
  const isInput = /\.(?:jsonl?|traj|gz|zst)$/.test(page) ||
    inputs.some(({ path, expected }) => expected && identity(path) === target);
  if (target && isInput) {
    throw new UsageError(`--html: ${page} is a transcript; expected a file for the page`);
  }
}
