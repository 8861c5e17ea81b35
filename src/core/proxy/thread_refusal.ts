// On a message thread the provider holds the history, so nothing can be compacted. pi is known to
// answer one refusal by sending its whole history for the rest of the session. Other clients may not.

import { conventions as pi, PREAMBLE } from "../../agents/pi/conventions.ts";
import type { Log } from "../../base/system/log.ts";
import { isObject, objects, string } from "../../base/wire/json.ts";
import type { Reading } from "../engine/reading.ts";

/** The answer that turns pi's threads off, if this is a thread request of pi's. */
export function threadRefusal(headers: Headers, reading: Reading, log: Log): Response | undefined {
  const { dialect, settings, envelope: { fields } } = reading;
  if (settings.shadow || dialect.name !== "anthropic" || !isObject(fields.thread)) return undefined;
  if (!isFromPi(headers, fields.system)) return undefined;
  log.info("refused a message thread, so that pi sends its whole history");
  const error = {
    type: "invalid_request_error",
    message: "cliff: a message thread cannot be compacted; send the whole history",
    details: { error_code: "thread_unsupported_request" },
  };
  return Response.json({ type: "error", error }, { status: 400 });
}

/** With a subscription's login pi sends Claude Code's headers, so only its prompt tells. */
function isFromPi(headers: Headers, system: unknown): boolean {
  if (pi.identity.userAgent?.test(headers.get("user-agent") ?? "")) return true;
  return objects(system).some(({ text }) => string(text).startsWith(PREAMBLE));
}
