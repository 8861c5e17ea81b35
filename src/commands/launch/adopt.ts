import type { BaseUrl, Endpoint } from "../../agents/shared/launcher.ts";
import { UserError } from "../../base/system/errors.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { probe } from "../../core/server/probe.ts";
import { SETTINGS } from "../../core/settings/table.ts";
import * as values from "../../core/settings/values.ts";
import { endsInVersion, isLoopback, withoutCredentials } from "../../core/upstreams/addresses.ts";
import {
  isPlatform,
  mountOf,
  platformAt,
  type PlatformName,
  PROVIDERS,
  slugOf,
  type Upstreams,
} from "../../core/upstreams/providers.ts";

/** How to stand in for a base URL that the user already has. */
export interface Adoption {
  upstreams: Upstreams;
  /** What follows the proxy's origin in the client's new base URL. */
  path: string;
}

/** How a proxy stands in for an endpoint. `named` are the upstreams in cliff's settings. */
export async function adoptEndpoint(
  { provider, own }: Endpoint,
  named: Upstreams,
): Promise<Adoption> {
  if (!provider) {
    if (!own) throw new Error("an endpoint has neither a provider nor an address");
    const [openai, anthropic] = [await adopt("openai", own), await adopt("anthropic", own)];
    return { upstreams: { ...openai.upstreams, ...anthropic.upstreams }, path: openai.path };
  }
  if (isPlatform(provider)) {
    const upstream = named[provider] ?? await adoptPlatform(provider, own);
    return { upstreams: { [provider]: upstream }, path: mountOf(provider) };
  }
  const { upstreams, path } = own && !named[provider]
    ? await adopt(provider, own)
    : { upstreams: {}, path: PROVIDERS[provider].root.basePath };
  return { upstreams: overriding(upstreams, named), path };
}

/** Takes a base URL as the upstream; if it is a cliff's, takes that cliff's upstreams instead. */
export async function adopt(provider: Provider, text: BaseUrl): Promise<Adoption> {
  if (typeof text !== "string") {
    throw new UserError(`${text.doubt}; name the provider with --${provider}-upstream`);
  }
  const own = values.parseValue(values.url, text, `the base URL for ${provider}`);
  const { protocol, hostname, origin, pathname, port } = new URL(own);
  // A cliff speaks plain HTTP, so a provider is never asked.
  const status = protocol === "http:" ? await probe(origin) : undefined;
  if (!status) {
    if (isLoopback(hostname) && Number(port) === SETTINGS.port.default) {
      throw cannotAdopt(provider, own, "is cliff's usual address, and no cliff answers there");
    }
    // Without a version of its own, the client's paths go on the end just as they did before.
    return { upstreams: { [provider]: own }, path: endsInVersion(own) ? "/v1" : "" };
  }
  if (!status.upstreams?.[provider]) {
    throw cannotAdopt(provider, own, "is a cliff that does not report its upstreams");
  }
  if (status.upstreams_redacted) {
    throw cannotAdopt(provider, own, "is a cliff whose upstream has a credential in its URL");
  }
  const names = provider === "openai" ? ["openai", "chatgpt"] as const : [provider];
  const chosen = names.map((name) => [name, status.upstreams?.[name]] as const)
    .filter(([name, url]) => url && url !== PROVIDERS[name].address);
  return { upstreams: Object.fromEntries(chosen), path: pathname.replace(/\/$/, "") };
}

/** The upstream that stands for a platform's base URL; undefined for the platform's usual one. */
export async function adoptPlatform(
  platform: PlatformName,
  text: BaseUrl | undefined,
): Promise<string | undefined> {
  if (!text) return undefined;
  const slug = slugOf(platform);
  if (typeof text !== "string") {
    throw new UserError(`${text.doubt}; name the provider with --${slug}-upstream`);
  }
  const own = values.parseValue(values.url, text, `the base URL for ${PROVIDERS[platform].title}`);
  const { origin, pathname } = new URL(own);
  if (platformAt(pathname) !== platform) return own;
  const status = await probe(origin);
  if (!status) throw cannotAdopt(slug, own, "is a cliff's, and no cliff answers there");
  if (status.upstreams_redacted) {
    throw cannotAdopt(slug, own, "is a cliff whose upstream has a credential in its URL");
  }
  return status.upstreams?.[platform];
}

/** The adopted upstreams, except where the user named one. */
export function overriding(adopted: Upstreams, named: Upstreams): Upstreams {
  return { ...adopted, ...Object.fromEntries(Object.entries(named).filter(([, url]) => url)) };
}

function cannotAdopt(provider: string, url: string, reason: string): UserError {
  const problem = `the base URL ${withoutCredentials(url)} ${reason}`;
  return new UserError(`${problem}; name the provider with --${provider}-upstream`);
}
