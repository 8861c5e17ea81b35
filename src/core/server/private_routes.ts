import { Hono, type HonoRequest } from "hono";
import { UserError } from "../../base/system/errors.ts";
import type { Order, Undoing } from "../engine/orders.ts";
import { pricesOf } from "../models/prices.ts";
import type { CacheRules } from "../models/prompt_cache.ts";
import type { Listed } from "../monitor/conversations.ts";
import {
  type ConversationDetail,
  EVICTED,
  type ListName,
  type Steered,
  type Undo,
} from "../monitor/private_answers.ts";
import { holdsSecret } from "../proxy/guard.ts";
import type { Proxy } from "../proxy/proxy.ts";
import { contentsOf, listIn } from "./inspect.ts";

/** The routes that give text or change something. Any local user can reach the port, so each needs the secret. */
export function privateRoutes(proxy: Proxy) {
  const { conversations } = proxy;
  return new Hono<{ Variables: { listed: Listed } }>()
    .use(async (c, next) => {
      c.header("cache-control", "no-store");
      if (holdsSecret(c.req.raw, proxy.secret)) return await next();
      return c.text("cliff: this route needs the proxy's secret", 401);
    })
    .get("/", (c) => {
      const hasPoints = c.req.query("points") !== "0";
      const rows = conversations.rows();
      return c.json(rows.map((row) => hasPoints ? row : { ...row, points: [] }));
    })
    .post("/next/:order{cut|hold|release|undo}", async (c) => {
      const listed = conversations.newestMain();
      if (listed) return c.json(await steer(proxy, listed, orderIn(c.req)));
      conversations.keepForFirst(orderIn(c.req));
      return c.json(null, 202);
    })
    .use("/:id/*", async (c, next) => {
      const listed = conversations.get(c.req.param("id"));
      if (!listed) return c.text("cliff: no such conversation", 404);
      c.set("listed", listed);
      return await next();
    })
    .get("/:id", (c) => {
      const { listed } = c.var;
      const contents = contentsOf(proxy, listed, c.req.query("q"));
      return c.json({ ...conversations.rowOf(listed), contents } satisfies ConversationDetail);
    })
    .get("/:id/:list{kept|dropped|preamble}/:n{\\d+}", (c) => {
      const items = listIn(proxy, c.var.listed, c.req.param("list") as ListName);
      if (!items) return c.text(`cliff: ${EVICTED}`, 410);
      const n = Number(c.req.param("n"));
      const item = items[n - 1];
      return item
        ? c.json({ n, ...item })
        : c.text(`cliff: there is no item ${n}; the list has ${items.length}`, 404);
    })
    .post("/:id/:order{cut|hold|release|undo}", async (c) => {
      return c.json(await steer(proxy, c.var.listed, orderIn(c.req)));
    })
    .onError((error, c) => {
      if (error instanceof UserError) return c.text(`cliff: ${error.message}`, 409);
      throw error;
    });
}

function orderIn(request: HonoRequest): Order {
  const order = request.param("order") as Order;
  return order === "undo" && request.query("all") === "1" ? "undo all" : order;
}

async function steer(proxy: Proxy, listed: Listed, order: Order): Promise<Steered> {
  const undoing = await proxy.conversations.steer(listed, order);
  const undo = undoing && listed.latest &&
    await priced(undoing, listed.row.model, listed.latest.cacheRules, proxy.clock());
  return { ...proxy.conversations.rowOf(listed), undo };
}

/** The MCP server of `--recall`, which has a token of its own. */
export function recallRoute(proxy: Proxy) {
  return new Hono().all("/", async (c) => {
    if (!proxy.recall) return c.text("cliff: this proxy was started without --recall", 404);
    if (!holdsSecret(c.req.raw, proxy.recall.token)) {
      return c.text("cliff: this route needs the agent's recall token", 401);
    }
    proxy.recall.wasReached = true;
    const { serveRecall } = await import("./recall_server.ts");
    return await serveRecall(proxy, c.req.raw);
  });
}

/**
 * An undo with what it adds to the bill, against going on from a warm cache. The one write is of
 * the whole request, which is a little too much if the cache still has the system prompt.
 */
async function priced(
  { cliffs, tokens, addedTokens }: Undoing,
  model: string,
  { isLongLived }: CacheRules,
  now: number,
): Promise<Undo> {
  const sizes = { cliffs, tokens, added_tokens: addedTokens };
  const costOf = await pricesOf(model, new Date(now));
  if (!costOf) return { ...sizes, cost: null };
  const uncached = { cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
  const reading = (input: number) => costOf({ ...uncached, input, cacheRead: input }).input;
  const writing = (input: number) =>
    costOf({ ...uncached, input, cacheWrite: input, cacheWriteLong: isLongLived ? input : 0 })
      .input;
  const asItIs = reading(tokens - addedTokens);
  return {
    ...sizes,
    cost: { once: writing(tokens) - asItIs, each_step: reading(tokens) - asItIs },
  };
}
