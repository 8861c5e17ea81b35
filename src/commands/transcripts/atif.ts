import { recordedUsage } from "../../agents/shared/recorded_usage.ts";
import { type DocumentFormat, timeOf, Transcript } from "../../agents/shared/transcript.ts";
import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { chat } from "../../core/dialects/chat.ts";
import { inclusiveUsage } from "../../core/dialects/openai.ts";

const trajectoryOf = (file: JsonObject) => object(file.trajectory ?? file);

/** The Agent Trajectory Interchange Format, alone or inside a Terminal-Bench trial. */
export const atif: DocumentFormat = {
  name: "ATIF",
  recognises: (file) => objects(trajectoryOf(file).steps).some((step) => "source" in step),

  read(file) {
    const { steps, agent } = trajectoryOf(file);
    const transcript = new Transcript(chat, string(file.trial_name));
    for (const step of objects(steps)) {
      if (step.source === "agent") addReply(transcript, step, object(agent).model_name);
      else transcript.messages.push({ role: step.source, content: step.message });
    }
    return transcript;
  },
};

function addReply(transcript: Transcript, step: JsonObject, agentModel: unknown): void {
  transcript.request({
    model: string(step.model_name ?? agentModel),
    ...recordedUsage(
      step.metrics,
      (it) => inclusiveUsage(it.prompt_tokens, it, it.completion_tokens),
    ),
    time: timeOf(step.timestamp),
  });
  const calls = objects(step.tool_calls).map((call, index) => ({
    id: string(call.tool_call_id) || `call_${transcript.steps.length}_${index}`,
    type: "function",
    function: {
      name: call.function_name ?? call.tool_name,
      arguments: JSON.stringify(call.arguments),
    },
  }));
  const { message: content, reasoning_content } = step;
  transcript.messages.push({ role: "assistant", content, reasoning_content, tool_calls: calls });
  // Without ids, results match calls by position. One with no call is the scaffold speaking.
  for (const [index, result] of objects(object(step.observation).results).entries()) {
    const tool_call_id = string(result.source_call_id) || calls[index]?.id;
    transcript.messages.push({ role: "tool", tool_call_id, content: result.content });
  }
}
