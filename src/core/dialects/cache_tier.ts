// What requests and answers say of how long a prompt stays cached. Gateways mix the APIs' fields.

import { count, type JsonObject, object, string } from "../../base/wire/json.ts";
import type { Marker } from "./dialect.ts";

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000 };

/** The lifetime that a request asks for, in ms. `marker` is the last one in its history. */
export function askedCacheMs(fields: JsonObject, marker: Marker = {}): number | undefined {
  const options = [...Object.values(marker), fields.cache_control, fields.prompt_cache_options];
  const ttl = options.map((it) => object(it).ttl).find(Boolean) ?? fields.prompt_cache_retention;
  const [, amount, unit = ""] = /^([1-9]\d{0,2})([mh])$/.exec(string(ttl)) ?? [];
  return amount ? Number(amount) * (UNIT_MS[unit] ?? 0) : undefined;
}

/** Whether a usage object says which tier its cache writes were billed in. */
export function namesTier(reported: JsonObject): boolean {
  const details = object(reported.input_tokens_details ?? reported.prompt_tokens_details);
  const tiers = Object.values(object(reported.cache_creation));
  // Zeros beside a write are a gateway's placeholders.
  return tiers.some(count) || (tiers.length > 0 && !reported.cache_creation_input_tokens) ||
    count(object(details.cache_write_tokens_details).ttl_12h_tokens) !== undefined;
}
