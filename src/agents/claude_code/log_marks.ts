import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { blocksOf, textOf } from "../../core/dialects/content.ts";
import {
  instruction,
  isHousekeeping,
  type Mark,
  report,
  state,
  tagged,
  textsOf,
  todoList,
} from "../shared/marks.ts";
import { scalar } from "../shared/transcript.ts";
import { reportsIn } from "./log_attachments.ts";

/** User lines that nobody typed as words for the model, and that have no flag to say so. */
const NOT_TYPED =
  /^(?:<(?:local-command-\w+|bash-\w+|ide_\w+|system-reminder)>|\[Request interrupted by user)/;

/** Says what the user lines of one Claude Code conversation told the agent. */
export class ClaudeCodeMarks {
  #calls = new Map<unknown, JsonObject>();
  #tasks = new Map<string, { subject: string; status: string }>();
  /** The slash command on the user line before. */
  #command: { name: string; args: string } | undefined;

  /** Notes a reply's calls, which say what their results are. */
  noteCalls(blocks: readonly JsonObject[]): void {
    for (const block of blocks) if (block.type === "tool_use") this.#calls.set(block.id, block);
  }

  /** The marks of a line of type "user". */
  of(line: JsonObject): Mark[] {
    const command = this.#command;
    this.#command = undefined;
    const texts = textsOf(line.message);
    if (line.isCompactSummary) return [];
    if (!line.isMeta) {
      const results = blocksOf(object(line.message).content).filter((it) => it.tool_use_id);
      return [
        ...results.flatMap((result) => this.#result(result)),
        ...texts.flatMap((text) => this.#typed(text)),
      ];
    }
    const skill = (name: string) =>
      texts.map((text, at) => state(`skill ${name}`, text, { adds: at > 0, yields: true }));
    if (line.sourceToolUseID) {
      const { input } = object(this.#calls.get(line.sourceToolUseID));
      return skill(string(object(input).skill) || string(line.sourceToolUseID));
    }
    if (!command || isHousekeeping(command.name) || NOT_TYPED.test(texts[0] ?? "")) return [];
    return [
      instruction(`${command.name} ${command.args}`),
      ...skill(command.name.replace(/^\//, "")),
    ];
  }

  #typed(text: string): Mark[] {
    if (text.startsWith("<task-notification>")) return reportsIn(text);
    if (!/^<command-(?:name|message)>/.test(text)) {
      return NOT_TYPED.test(text) || isHousekeeping(text) ? [] : [instruction(text)];
    }
    // It is an instruction only if a text follows. `/model` and `/clear` ask the model for nothing.
    this.#command = { name: tagged(text, "command-name"), args: tagged(text, "command-args") };
    return [];
  }

  #result({ tool_use_id, content, is_error }: JsonObject): Mark[] {
    const call = object(this.#calls.get(tool_use_id));
    const input = object(call.input);
    // Only a skill's call is needed again. A repeated result must not repeat the work on a long one.
    if (call.name !== "Skill") this.#calls.delete(tool_use_id);
    // Older versions record the reminders that they put at the end of a result.
    const text = before(textOf(content), /\n<system-reminder>/);
    if (is_error) {
      const reason = /^The user doesn't want to[^\n]*the user said:\n([^]*)/.exec(text)?.[1] ?? "";
      return [instruction(before(reason, /\n\nNote: The user's next message/))];
    }
    switch (call.name) {
      case "AskUserQuestion":
        return [instruction(/"[^]*"/.exec(text)?.[0] ?? text)];
      case "EnterPlanMode":
        return [state("plan mode", text)];
      case "ExitPlanMode": {
        const plan = /## Approved Plan[^\n]{0,200}\n([^]*)/.exec(text)?.[1] ?? string(input.plan);
        return [state("plan mode", ""), state("approved plan", plan)];
      }
      case "TodoWrite":
        return [todoList(input.todos, "content")];
      case "TaskCreate":
        return this.#task(/#(\w+)/.exec(text)?.[1] ?? "", { ...input, status: "pending" });
      case "TaskUpdate":
        return text.startsWith("Updated") ? this.#task(scalar(input.taskId), input) : [];
      case "Agent":
      case "Task":
        return text.startsWith("Async agent")
          ? []
          : [report(before(text, /\nagentId: |\n<usage>/))];
      case "TaskOutput":
        return tagged(text, "task_type") === "local_agent" ? [report(tagged(text, "output"))] : [];
      default:
        return [];
    }
  }

  /** An update names no subject, so the subject and the status are two things to hold. */
  #task(id: string, change: JsonObject): Mark[] {
    const known = this.#tasks.get(id);
    const subject = string(change.subject) || known?.subject || "";
    const status = string(change.status) || known?.status || "";
    this.#tasks.set(id, { subject, status });
    const [named, progress] = [`task ${id}`, `status of task ${id}`];
    if (status === "deleted") return [state(named, ""), state(progress, "")];
    // It was created before the client's own compaction.
    if (subject === "") return [];
    return [
      ...change.subject ? [state(named, [id, subject])] : [],
      ...change.status ? [state(progress, [id, status, subject])] : [],
    ];
  }
}

function before(text: string, ending: RegExp): string {
  return text.split(ending, 1)[0] ?? "";
}
