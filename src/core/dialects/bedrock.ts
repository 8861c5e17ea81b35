import { Buffer } from "node:buffer";
import { type Frame, framesOrText } from "../../base/wire/aws_events.ts";
import { object, string, tryParse } from "../../base/wire/json.ts";
import { anthropic } from "./anthropic.ts";
import type { Dialect } from "./dialect.ts";

/** Some clients leave the slash in an ARN as it is. */
const MODEL_IN_PATH = /\/model\/(.+)\/invoke(?:-with-response-stream)?\/?$/;

/** Anthropic Messages through Bedrock's `InvokeModel`, with the model in the path. */
export const bedrock: Dialect = {
  ...anthropic,
  name: "bedrock",
  paths: /\/model\/.+\/invoke(?:-with-response-stream)?(\/)?$/,
  upstreamPath: undefined,
  stream: {
    ...anthropic.stream,
    reader: (onEvent) => framesOrText((frame) => onEvent(eventIn(frame)), onEvent),
  },

  modelOf: (_fields, path) => unescaped(MODEL_IN_PATH.exec(path)?.[1] ?? ""),

  // AWS's SDKs read `__type` and `message`. Anthropic's shows `message` too.
  error: (type, message) => ({ __type: type, message }),
};

/** The JSON of the Messages event that a frame wraps, or of an error event for an exception. */
function eventIn({ headers, payload }: Frame): string {
  const fields = object(tryParse(payload));
  if (headers.get(":message-type") === "event") {
    return Buffer.from(string(fields.bytes), "base64").toString();
  }
  const type = headers.get(":exception-type") ?? headers.get(":error-code");
  const message = fields.message ?? fields.Message ?? headers.get(":error-message");
  const error = { type, message, detail: fields.originalMessage };
  return JSON.stringify({ type: "error", error });
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
