import { type JsonObject, object, string, tryParse } from "../../base/wire/json.ts";
import { textOf } from "../../core/dialects/content.ts";
import {
  instruction,
  type Mark,
  report,
  settingsIn,
  state,
  tagged,
  textsOf,
  todoList,
} from "../shared/marks.ts";

/** What an item of a rollout told the agent, apart from typed words. `call` is the one it answers. */
export function marksOfItem(item: JsonObject, call: JsonObject | undefined): Mark[] {
  if (item.role === "developer" || item.role === "system") return settingsIn(item);
  if (item.role === "user") return textsOf(item).flatMap(injected);
  if (!call) return [];
  const output = object(tryParse(textOf(item.output)));
  switch (call.name) {
    case "update_plan":
      return [todoList(object(tryParse(string(call.arguments))).plan, "step")];
    case "wait_agent":
      return Object.values(object(output.status)).map(completion);
    case "request_user_input":
      return Object.values(object(output.answers)).flatMap((it) => object(it).answers)
        .map((answer) => instruction(string(answer)));
    default:
      return [];
  }
}

/** The user's words in an item, for a rollout that has no `user_message` events to say so. */
export function untaggedWords(item: JsonObject): Mark[] {
  return textsOf(item).filter((text) => !/^(?:<[^]*>$|# AGENTS\.md)/.test(text)).map(instruction);
}

function injected(text: string): Mark[] {
  if (text.startsWith("# AGENTS.md instructions")) return [state("AGENTS.md", text)];
  const tag = /^<(\w+)>/.exec(text)?.[1] ?? "";
  switch (tag) {
    case "environment_context":
    case "user_instructions":
      return [state(tag, tagged(text, tag))];
    case "skill":
      return [
        state(`skill ${/<name>(.*?)</.exec(text)?.[1]}`, tagged(text, tag), { yields: true }),
      ];
    case "subagent_notification":
      return [completion(object(tryParse(tagged(text, tag))).status)];
    default:
      return [];
  }
}

function completion(status: unknown): Mark {
  return report(string(object(status).completed));
}
