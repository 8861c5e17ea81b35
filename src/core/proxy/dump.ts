import { join } from "node:path";
import { causeOf } from "../../base/system/errors.ts";
import { makePrivateFolder } from "../../base/system/paths.ts";
import { type Bytes, decode, owned } from "../../base/wire/bytes.ts";
import { valueAt } from "../../base/wire/json.ts";
import type { Exchange } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import { Rewrite } from "../engine/rewrite.ts";
import type { SendEvent } from "../monitor/events.ts";
import type { Proxy } from "./proxy.ts";

/** Under `--debug-dir`, writes the request down. If that fails, the request goes on. */
export async function dumpIfAsked(
  { settings: { debugDir }, monitor }: Proxy,
  event: SendEvent,
  reading: Reading,
  exchange?: Exchange,
): Promise<void> {
  if (!debugDir) return;
  await dump(debugDir, event, reading, exchange)
    .catch((error) => monitor.trouble(event.sid, `--debug-dir: ${causeOf(error)}`));
}

/**
 * Writes one request's messages for `--debug-dir`. Headers and the other fields stay out, because
 * tool definitions and MCP servers can carry tokens; their estimated size stands in for them.
 */
async function dump(
  folder: string,
  event: SendEvent,
  reading: Reading,
  exchange?: Exchange,
): Promise<void> {
  const { dialect, body, history } = reading;
  using rewritten = exchange?.send.rewrites
    ? owned(new Rewrite(reading, exchange.send).splice())
    : undefined;
  const messagesIn = (bytes: Bytes) => valueAt(JSON.parse(decode(bytes)), dialect.listPath);
  const record = {
    ...event,
    // The time that the decision went by, so that a replay makes the same one.
    t: exchange ? exchange.situation.now / 1000 : event.t,
    fixed_tokens: history.fixedTokens,
    scale: exchange?.situation.budget.scale ?? 1,
    incoming_messages: messagesIn(body),
    outgoing_messages: messagesIn(rewritten?.bytes ?? body),
  };
  const time = new Date(event.t * 1000).toISOString().replace(/[-:.]/g, "");
  const name = `${time}-${Deno.pid}-${String(event.seq).padStart(6, "0")}.json`;
  makePrivateFolder(folder);
  await Deno.writeTextFile(join(folder, name), JSON.stringify(record), { mode: 0o600 });
}
