// Who may have a request signed for AWS, and for what. SigV4 covers the host and the body, so a
// client's own signature never survives a proxy. The signing itself is in sigv4.ts.

import { newSecret } from "../../base/system/secret.ts";
import { sha256 } from "../../base/wire/bytes.ts";
import type { Route } from "./route.ts";
import type { Signer } from "./sender.ts";
import type { AwsLogin } from "./sigv4.ts";

/** A secret, in the path that follows the base URL of a run's platform. */
const SECRET_SEGMENT = /\/signed-([0-9a-f]+)/;
const SCOPE = /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d{8}\/([a-z]+(?:-[a-z]+)+-\d+)\//;
const AWS_HOST = /^(bedrock-runtime|bedrock-mantle)\.[a-z0-9-]+\.(amazonaws\.com|api\.aws)$/;
const CONTROL_PLANE = /^\/(?:inference-profiles|foundation-models)(?:\/|$)/;

/** By platform: its name in a signature, and all that is ever signed for it. Nothing here writes. */
const SERVICES = {
  bedrock: {
    name: "bedrock",
    routes: [
      /^POST \/model\/[^/]+(?:\/[^/]+)?\/(?:invoke|invoke-with-response-stream|count-tokens)$/,
      /^GET \/(?:inference-profiles|foundation-models)(?:\/[^/]+){0,2}$/,
    ],
  },
  mantle: {
    name: "bedrock-mantle",
    routes: [/^POST \/v1\/messages(?:\/count_tokens)?$/, /^GET \/v1\/models(?:\/[^/]+)?$/],
  },
};

/** The logins that runs have lent to a proxy. One that only serves has none, and signs nothing. */
export class Signing {
  /** By the secret's hash, so that the time of a look-up shows nothing of it. */
  #logins = new Map<string, AwsLogin>();

  /** Lends a login to whoever adds `path` to Bedrock's base URL, until `withdraw` is called. */
  lend(login: AwsLogin): { path: string; withdraw(): void } {
    const secret = newSecret();
    this.#logins.set(sha256(secret), login);
    return { path: `/signed-${secret}`, withdraw: () => this.#logins.delete(sha256(secret)) };
  }

  /** The route without the secret, at the host that AWS has for it, and with its signer if any. */
  admit({ headers, method, url }: Request, route: Route): Route & { signer?: Signer } {
    if (route.platform !== "bedrock" && route.platform !== "mantle") return route;
    const { pathname } = new URL(url);
    const secret = SECRET_SEGMENT.exec(pathname);
    const authorization = headers.get("authorization") ?? "";
    const [, accessKeyId, region] = SCOPE.exec(authorization) ?? [];
    const target = new URL(route.target);
    target.pathname = target.pathname.replace(SECRET_SEGMENT, "");
    moveToOwnHost(target, region);
    const way = { ...route, target };
    // An API key, or a gateway's own scheme, needs nothing of cliff.
    if (!/^AWS4-/i.test(authorization)) return way;

    const refused = (problem: string) => ({ ...way, problem });
    const login = secret && this.#logins.get(sha256(secret[1] ?? ""));
    if (!login) {
      return refused(
        "this request is signed with SigV4, which no proxy can pass on, and cliff signs only for " +
          "the Claude Code that it started; use `cliff run -- claude`, or a Bedrock API key",
      );
    }
    if (!accessKeyId || !region) return refused("this request's signature names no AWS region");
    const { name, routes } = SERVICES[route.platform];
    const call = `${method} ${pathname.slice(secret.index + secret[0].length)}`;
    if (!routes.some((allowed) => allowed.test(call))) {
      return refused(`only Bedrock's model routes are signed, and ${call} is not one`);
    }
    const signer: Signer = async (outgoing, fetch) => {
      // AWS's libraries are large, and most users never need them.
      const { sendSigned } = await import("./sigv4.ts");
      return await sendSigned(outgoing, { login, service: name, accessKeyId, region }, fetch);
    };
    return { ...way, signer };
  }
}

/** A path that is fit for a log. */
export function withoutSecret(path: string): string {
  return path.replace(SECRET_SEGMENT, "");
}

/**
 * With a base URL, a client sends everything there. Without one it would have chosen among AWS's
 * hosts, by the call and by the region, which can differ by model. A gateway's host is left alone.
 */
function moveToOwnHost(target: URL, region: string | undefined): void {
  const [, service, domain] = AWS_HOST.exec(target.hostname) ?? [];
  if (!service) return;
  const name = CONTROL_PLANE.test(target.pathname) ? "bedrock" : service;
  target.hostname = `${name}.${region ?? target.hostname.split(".")[1]}.${domain}`;
}
