import { Hono } from "hono";
import { causeOf } from "../../base/system/errors.ts";
import { legible } from "../../base/terminal/printable.ts";
import type { Order } from "../../core/engine/orders.ts";
import { readable } from "../../core/monitor/search.ts";
import { bearerToken } from "../../core/upstreams/credentials.ts";
import { type Access, isFromOwnPage } from "./access.ts";
import { ASSETS, POLICY } from "./assets.ts";
import type { Sources } from "./sources.ts";
import { contextView } from "./views/context.ts";
import { conversationView } from "./views/conversation.ts";
import { moneyView } from "./views/money.ts";
import { overview } from "./views/overview.ts";
import { notice } from "./views/pieces.ts";

const HEADERS = {
  "content-security-policy": POLICY,
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
};

/** The fixed files are open. Everything under `/private` needs the secret. */
export function application(sources: Sources, access: Access): Hono {
  const app = new Hono().use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    return isFromOwnPage(c.req.raw) ? await next() : c.text("cliff: not from this page", 403);
  });
  for (const [path, { type, text }] of Object.entries(ASSETS)) {
    app.get(path, (c) => c.body(text, 200, { "content-type": `${type}; charset=utf-8` }));
  }
  return app
    .post("/ticket", (c) => {
      const secret = access.redeem(bearerToken(c.req.raw.headers) ?? "");
      if (!secret) return c.text("cliff: that ticket is used or too old", 401);
      return c.json({ secret, proof: access.proof });
    })
    .use("/private/*", async (c, next) => {
      if (!access.admits(c.req.raw)) return c.text("cliff: this needs a ticket", 401);
      c.header("cliff-proof", access.proof);
      return await next();
    })
    .route("/private/view", views(sources))
    .get("/private/item/:key/:list{kept|dropped|preamble}/:n{\\d+}", async (c) => {
      const { key, list, n } = c.req.param();
      const item = await sources.item(key, list, n);
      // A cliff renumbers the lists.
      return String(item.message) === c.req.query("message")
        ? c.text(legible(readable(item)))
        : c.text("The list has just changed.", 409);
    })
    .post("/private/order/:key/:order{cut|hold|release|undo}", async (c) => {
      const order = c.req.param("order") as Order;
      const effect = await sources.steer(c.req.param("key"), order);
      // The badges say all that there is to say of the others.
      return order === "undo" ? c.text(`Undone: ${effect}`) : c.body(null, 204);
    })
    .onError((error, c) => c.text(causeOf(error), 502));
}

const sentence = (text: string) =>
  text.replace(/^./, (it) => it.toUpperCase()).replace(/\.?$/, ".");

/** Each view is a piece of HTML, at the path that follows `#` in the page's address. */
function views(sources: Sources): Hono {
  return new Hono()
    .get("/conversations", async (c) => c.html(await overview(sources)))
    .get("/conversations/:key", async (c) => {
      const wanted = {
        key: c.req.param("key"),
        query: c.req.query("q") ?? "",
        showsAll: c.req.query("all") === "1",
        open: c.req.queries("open") ?? [],
      };
      return c.html(await conversationView(sources, wanted));
    })
    .get("/context/:key?", async (c) => c.html(await contextView(sources, c.req.param("key"))))
    .get("/money/:days{1|7|30|365}?", async (c) => {
      return c.html(await moneyView(sources, Number(c.req.param("days") ?? 30)));
    })
    .get("*", (c) => c.html(notice("No such view", "Choose one above.")))
    .onError((error, c) =>
      c.html(notice("Cannot show this", causeOf(error), sentence(causeOf(error))))
    );
}
