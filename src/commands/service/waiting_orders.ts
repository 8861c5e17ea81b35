// Release 0.3 kept a hold or an order to cut in memory until the conversation's next request, so
// stopping it would lose the order. Later releases store an order as it is given.

import { SILENT } from "../../base/system/log.ts";
import { secretFor } from "../../base/system/secret.ts";
import type { Orders } from "../../core/engine/orders.ts";
import type { ConversationRow } from "../../core/monitor/private_answers.ts";
import { probe } from "../../core/server/probe.ts";
import { Database } from "../../core/store/database.ts";
import { OrderStore } from "../../core/store/orders.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";

const ASKING_MS = 5000;

/** If the proxy at `origin` is of 0.3, files its orders where its successor looks for them. */
export async function storeWaitingOrders(origin: string): Promise<void> {
  const status = await probe(origin);
  if (!status?.version.startsWith("0.3.") || !status.store_path || status.shadow) return;
  const rows = await conversationsAt(origin);
  const database = new Database(status.store_path, SILENT);
  const store = new OrderStore<Orders>(database);
  // One that is not held is filed too: the store may still have a hold that was just released.
  await Promise.all(
    rows.map(({ id, held, cut_pending }) => store.save(id, { hold: held, cut: cut_pending })),
  );
  await database.close();
}

/** None if it does not answer, since a proxy that is stuck must still be restarted. */
async function conversationsAt(origin: string): Promise<ConversationRow[]> {
  const clients = new HttpClients();
  try {
    const response = await clients.fetch(new URL("/__cliff__/conversations", origin), {
      headers: { authorization: `Bearer ${secretFor(origin)}` },
      redirect: "manual",
      signal: AbortSignal.timeout(ASKING_MS),
    });
    return response.ok ? await response.json() : [];
  } catch {
    return [];
  } finally {
    clients.close();
  }
}
