import { Hono } from "hono";
import { isStale, VERSION } from "../../base/system/program.ts";
import { thresholdFor } from "../compaction/limit.ts";
import type { Status } from "../monitor/events.ts";
import type { Proxy } from "../proxy/proxy.ts";
import { cliffsByReason } from "../tally/tally.ts";
import { hasCredentials, withoutCredentials } from "../upstreams/addresses.ts";
import {
  isPlatform,
  platformAt,
  PROVIDER_NAMES,
  PROVIDERS,
  type Upstreams,
} from "../upstreams/providers.ts";
import { privateRoutes, recallRoute } from "./private_routes.ts";

/** A conversation that has been idle for longer has probably ended, and needs no warning. */
const STILL_ACTIVE_SECONDS = 3600;

/** The routes under `/__cliff__`. Only the platforms' paths there are forwarded. */
export function controlRoutes(proxy: Proxy, upstreams: Upstreams): Hono {
  return new Hono()
    .get("/status", async (c) => c.json(await statusOf(proxy, upstreams)))
    .get("/events", (c) => {
      const headers = { "content-type": "text/event-stream", "cache-control": "no-cache" };
      if (c.req.raw.method === "HEAD") return c.body(null, 200, headers);
      const events = proxy.monitor.feed.watch();
      return events ? c.body(events, 200, headers) : c.text("cliff: too many watchers", 503);
    })
    .route("/conversations", privateRoutes(proxy))
    .route("/recall", recallRoute(proxy))
    .all(
      "/*",
      async (c, next) =>
        platformAt(new URL(c.req.url).pathname)
          ? await next()
          : c.text("cliff: no such control route", 404),
    );
}

async function statusOf(proxy: Proxy, upstreams: Upstreams): Promise<Status> {
  const { settings, monitor, engine, database, accounts } = proxy;
  await accounts.flush();
  const tally = accounts.total;
  const secondsUntil = (time: number) => Math.round((time - Date.now()) / 1000);
  return {
    name: "cliffcompaction",
    version: VERSION,
    pid: Deno.pid,
    shadow: settings.shadow,
    strict: settings.strict,
    threshold_tokens: thresholdFor(settings),
    threshold_by_model: typeof settings.threshold !== "number",
    threshold_share: typeof settings.threshold === "string" ? settings.threshold : null,
    model_patterns: settings.models.map(({ pattern }) => pattern),
    timing: proxy.settingsFor("").timing,
    working_set: settings.workingSet,
    keep_recent: settings.keepRecent,
    store_entries: await proxy.cuts.count(),
    store_bytes: proxy.readings.bytes,
    store_path: database.path,
    store_problem: database.problem ? `store unusable: ${database.problem}` : null,
    sessions_tracked: monitor.sessions,
    code_stale: isStale(),
    watchers: monitor.feed.watchers,
    uptime_s: Math.abs(secondsUntil(proxy.startedAt)),
    requests: tally.requests,
    cliffs: tally.cliffs,
    cliffs_by_reason: cliffsByReason(tally),
    tokens_not_sent: tally.notSent,
    tally,
    subscription: proxy.hasSubscriber,
    allowances: proxy.allowances.current(proxy.clock() / 1000),
    over_limit: tally.overLimit,
    standing_omitted: tally.omittedState,
    raised_limit: monitor.raisedLimit,
    passthrough: monitor.passthrough,
    not_compacted: proxy.streaks.reported(proxy.clock() / 1000 - STILL_ACTIVE_SECONDS),
    recoveries: monitor.recoveries,
    learned_windows: (await engine.models.all()).flatMap(({ upstream, model, window }) =>
      window && window.expiresAt > proxy.clock()
        ? [{ upstream, model, tokens: window.tokens, expires_in_s: secondsUntil(window.expiresAt) }]
        : []
    ),
    upstreams: shown(upstreams),
    upstreams_redacted: Object.values(upstreams).some((url) => hasCredentials(url ?? "")),
  };
}

/** Every upstream in use, without credentials. A platform has one only if it was chosen. */
function shown(upstreams: Upstreams): Status["upstreams"] {
  return Object.fromEntries(PROVIDER_NAMES.flatMap((name) => {
    const url = upstreams[name] ?? (isPlatform(name) ? undefined : PROVIDERS[name].address);
    return url ? [[name, withoutCredentials(url)]] : [];
  }));
}
