// Two benchmark scaffolds that save a list of chat messages with notes of their own on each.

import { join } from "node:path";
import { recordedUsage } from "../../agents/shared/recorded_usage.ts";
import {
  type DocumentFormat,
  folderIn,
  type Recorded,
  Transcript,
} from "../../agents/shared/transcript.ts";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, objects, string, tryParse } from "../../base/wire/json.ts";
import { chat } from "../../core/dialects/chat.ts";

const ROLES = ["system", "user", "assistant", "tool"];

/** mini-swe-agent's `.traj.json`. */
export const miniSweAgent: DocumentFormat = {
  name: "mini-swe-agent",
  folders() {
    const configs = Deno.build.os === "darwin"
      ? home("Library", "Application Support")
      : folderIn("XDG_CONFIG_HOME") ?? home(".config");
    const path = folderIn("MSWEA_GLOBAL_CONFIG_DIR") ?? join(configs, "mini-swe-agent");
    return [{ path, names: /\.traj\.json$/ }];
  },
  recognises: (file) =>
    objects(file.messages).some((message) => "role" in message) &&
    ("trajectory_format" in file || "info" in file ||
      objects(file.messages).some((it) => it.extra)),

  read: ({ messages, info }, skip) =>
    fromChat(objects(messages), skip, (message) => {
      const { model, usage } = object(object(message.extra).response);
      const configured = object(object(object(info).config).model).model_name;
      return { model: string(model ?? configured), ...recordedUsage(usage, chat.usage) };
    }),
};

/** SWE-agent's `.traj`. */
export const sweAgent: DocumentFormat = {
  name: "SWE-agent",
  recognises: (file) => objects(file.history).some((message) => "role" in message),

  read({ history, replay_config }, skip) {
    const config = typeof replay_config === "string" ? tryParse(replay_config) : replay_config;
    const model = string(object(object(object(config).agent).model).name);
    return fromChat(objects(history).filter(({ is_demo }) => !is_demo), skip, () => ({ model }));
  },
};

function fromChat(
  messages: JsonObject[],
  skip: () => void,
  recorded: (reply: JsonObject) => Recorded,
): Transcript {
  const transcript = new Transcript(chat);
  transcript.userResults = !messages.some(({ tool_calls }) => objects(tool_calls).length > 0);
  for (const message of messages) {
    const { role, content, tool_calls, reasoning_content, tool_call_ids } = message;
    if (!ROLES.includes(string(role))) {
      // mini-swe-agent ends with a note of its own.
      if (role !== "exit") skip();
      continue;
    }
    if (role === "assistant") transcript.request(recorded(message));
    const tool_call_id = Array.isArray(tool_call_ids) ? tool_call_ids[0] : message.tool_call_id;
    transcript.messages.push({ role, content, tool_calls, tool_call_id, reasoning_content });
  }
  return transcript;
}
