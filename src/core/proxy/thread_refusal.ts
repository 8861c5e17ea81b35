// On a message thread the provider holds the history, so nothing can be compacted. Only an agent that
// is known to answer a refusal by sending its whole history is refused.

import type { Log } from "../../base/system/log.ts";
import { isObject } from "../../base/wire/json.ts";
import type { Reading } from "../engine/reading.ts";

/** The answer that turns an agent's threads off, if this is a thread request of such an agent. */
export function threadRefusal(reading: Reading, log: Log): Response | undefined {
  const { agents, dialect, settings, envelope: { fields } } = reading;
  if (settings.shadow || dialect.name !== "anthropic" || !isObject(fields.thread)) return undefined;
  const agent = agents.find(({ leavesThreadOn }) => leavesThreadOn);
  if (!agent) return undefined;
  log.info(`refused a message thread, so that ${agent.identity.name} sends its whole history`);
  const error = {
    type: "invalid_request_error",
    message: "cliff: a message thread cannot be compacted; send the whole history",
    details: { error_code: agent.leavesThreadOn },
  };
  return Response.json({ type: "error", error }, { status: 400 });
}
