import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { object, tryParse } from "../../base/wire/json.ts";
import type {
  CompactionEvent,
  OutcomeEvent,
  SendEvent,
  TroubleEvent,
  UsageEvent,
} from "../../core/monitor/events.ts";
import type { ConversationRow } from "../../core/monitor/private_answers.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";
import { conversationsAt } from "../live/asking.ts";

/** Something to show: an event from a proxy, or the watcher's own gain or loss of one. */
export type Happening =
  | { type: "send" } & SendEvent
  | { type: "outcome"; origin?: string } & OutcomeEvent
  | { type: "usage"; origin?: string } & UsageEvent
  | { type: "trouble" } & TroubleEvent
  | { type: "compaction" } & CompactionEvent
  | { type: "names"; t: number; rows: ConversationRow[] }
  | { type: "link"; t: number; up: boolean; target: Target };

const RESCAN_MS = 500;
const NAMED_EVENTS = ["outcome", "usage", "trouble", "compaction"];

/** Follows every proxy that `find` gives, as they come and go, for as long as the process lives. */
export async function follow(
  find: () => Promise<Target[]>,
  onHappening: (happening: Happening) => void,
): Promise<never> {
  const clients = new HttpClients();
  const following = new Set<string>();
  const lastSeen = new Map<string, number>();

  async function read(target: Target): Promise<void> {
    const url = new URL("/__cliff__/events", target.origin);
    const { body, headers } = await fetch(url, { client: clients.for(url), redirect: "manual" });
    if (!body || !headers.get("content-type")?.includes("event-stream")) {
      return await body?.cancel();
    }
    // The backlog is sent again on every connection.
    const seen = lastSeen.get(target.origin) ?? 0;
    // Events are open to any local user, so a folder's name has to be asked for.
    const named = new Set<string>();
    const warnedOf = new Set<string>();
    let asking: Promise<void> | undefined;
    const askForNames = (sid: string) => {
      asking ??= conversationsAt([target]).then((rows = []) => {
        for (const id of [sid, ...rows.map(({ id }) => id)]) named.add(id);
        onHappening({ type: "names", t: Date.now() / 1000, rows });
        asking = undefined;
      });
    };
    const parser = createParser({
      onEvent({ event, data }) {
        const fields = object(tryParse(data));
        if (!(Number(fields.t) > seen) || (event && !NAMED_EVENTS.includes(event))) return;
        lastSeen.set(target.origin, Number(fields.t));
        onHappening({ ...fields, type: event ?? "send", origin: target.origin } as Happening);
        const sid = String(fields.sid);
        // A conversation that has only passed through is listed once it is warned of.
        if (event === "compaction" && !warnedOf.has(sid)) {
          warnedOf.add(sid);
          named.delete(sid);
        }
        if (!event && !named.has(sid)) askForNames(sid);
      },
    });
    const link = (up: boolean) => onHappening({ type: "link", t: Date.now() / 1000, up, target });
    link(true);
    try {
      for await (const text of body.pipeThrough(new TextDecoderStream())) parser.feed(text);
    } finally {
      link(false);
    }
  }

  for (;; await sleep(RESCAN_MS)) {
    for (const target of await find()) {
      if (following.has(target.origin)) continue;
      following.add(target.origin);
      // A proxy that is down is simply tried again.
      read(target).catch(() => {}).then(() => following.delete(target.origin));
    }
  }
}
