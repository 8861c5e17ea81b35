import { join } from "node:path";
import type { Reading } from "../engine/reading.ts";
import { makePrivateFolder } from "../system/paths.ts";
import { type Bytes, decode } from "../wire/bytes.ts";
import { object } from "../wire/json.ts";
import type { SendEvent } from "./events.ts";

/**
 * Writes one request's messages for `--debug-dir`. Headers and the other fields stay out, because
 * tool definitions and MCP servers can carry tokens; their estimated size stands in for them.
 */
export async function dump(
  folder: string,
  event: SendEvent,
  { dialect, body, envelope }: Reading,
  scale = 1,
  sent: Bytes = body,
): Promise<void> {
  const messagesIn = (bytes: Bytes) => object(JSON.parse(decode(bytes)))[dialect.listField];
  const record = {
    ...event,
    fixed_tokens: envelope.tokens,
    scale,
    incoming_messages: messagesIn(body),
    outgoing_messages: messagesIn(sent),
  };
  const time = new Date(event.t * 1000).toISOString().replace(/[-:.]/g, "");
  const name = `${time}-${Deno.pid}-${String(event.seq).padStart(6, "0")}.json`;
  makePrivateFolder(folder);
  await Deno.writeTextFile(join(folder, name), JSON.stringify(record), { mode: 0o600 });
}
