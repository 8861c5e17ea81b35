// SigV4, by AWS's own signer and credential chain. Only signing.ts loads this, and only on demand.

import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Sha256 } from "@smithy/core/checksum";
import { buildQueryString, type HttpRequest, HttpResponse } from "@smithy/core/protocols";
import { SignatureV4 } from "@smithy/signature-v4";
import { causeOf } from "../../base/system/errors.ts";
import { output } from "../../base/system/processes.ts";
import { shellWord } from "../../base/system/quote.ts";
import { object, string, tryParse } from "../../base/wire/json.ts";
import type { Variables } from "./network.ts";
import { type Fetch, LoginError, type Outgoing } from "./sender.ts";

/** Where an agent's AWS credentials come from. */
export interface AwsLogin {
  env: Variables;
  /** A shell command that prints credentials, in the place of AWS's chain. */
  exportCommand?: { line: string; cwd: string };
}

type Credentials = Awaited<ReturnType<ReturnType<typeof defaultProvider>>>;
type Source = () => Promise<Credentials>;

/** Whose signature a request gets, and for what. */
export interface Scope {
  login: AwsLogin;
  service: string;
  region: string;
  /** The key in the agent's own signature. */
  accessKeyId: string;
}

/** What belonged to the client's own signature. */
const STALE = ["authorization", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256"];
/** Gateways add to other headers on the way, such as `via`. */
const SIGNED = /^(?:content-type|x-amzn?-.*)$/;
const EXPIRED = /^(?:ExpiredToken|UnrecognizedClient|InvalidClientTokenId)/;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

/** Each login's credentials, and the key that its agent had when they were looked for. */
const sources = new WeakMap<AwsLogin, { source: Source; accessKeyId: string }>();

/** Signs a request and sends it. Throws a `LoginError` if there are no credentials, or stale ones. */
export async function sendSigned(
  outgoing: Outgoing,
  scope: Scope,
  fetch: Fetch,
): Promise<Response> {
  const { target, ...init } = outgoing;
  const { login } = scope;
  const credentials = await sourceFor(scope, fetch)().catch((error) => {
    sources.delete(login);
    throw new LoginError(`cannot get AWS credentials: ${causeOf(error)}; ${renewal(scope)}`);
  });
  const headers = await signedHeaders(outgoing, scope, credentials);
  const response = await fetch(target, { ...init, headers });
  // The user may renew them before the next request.
  if (response.status === 401 || response.status === 403) sources.delete(login);
  if (!EXPIRED.test(response.headers.get("x-amzn-errortype") ?? "")) return response;
  await response.body?.cancel();
  // AWS's own words, which agents take as the sign to refresh.
  throw new LoginError(
    `The security token included in the request is expired or invalid; ${renewal(scope)}`,
  );
}

async function signedHeaders(
  { target, method, headers: given, body }: Outgoing,
  { service, region }: Scope,
  credentials: Credentials,
): Promise<Headers> {
  const headers = new Headers(given);
  for (const name of STALE) headers.delete(name);
  const { protocol, hostname, host, pathname, searchParams } = target;
  const signed = await new SignatureV4({ service, region, credentials, sha256: Sha256 }).sign({
    method,
    protocol,
    hostname,
    path: pathname,
    query: Object.fromEntries(searchParams.keys().map((key) => [key, searchParams.getAll(key)])),
    headers: { host, ...Object.fromEntries([...headers].filter(([name]) => SIGNED.test(name))) },
    body,
  });
  for (const [name, value] of Object.entries(signed.headers)) {
    if (name !== "host") headers.set(name, value);
  }
  return headers;
}

/** When the agent has new credentials, the user has logged in again, so cliff looks again too. */
function sourceFor({ login, accessKeyId, region }: Scope, fetch: Fetch): Source {
  const known = sources.get(login);
  if (known?.accessKeyId === accessKeyId) return known.source;
  const source = keysInEnvironment(login, accessKeyId) ??
    (login.exportCommand ? exported(login.exportCommand, login) : chain(login, region, fetch));
  sources.set(login, { source, accessKeyId });
  return source;
}

/** With both keys and a profile set, SDKs differ on which counts, so the agent's choice stands. */
function keysInEnvironment({ env }: AwsLogin, accessKeyId: string): Source | undefined {
  const { AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN: token } = env;
  if (accessKeyId !== env.AWS_ACCESS_KEY_ID || !secretAccessKey) return undefined;
  return () => Promise.resolve({ accessKeyId, secretAccessKey, sessionToken: token || undefined });
}

/** AWS's usual chain, which renews credentials that are about to expire. */
function chain({ env }: AwsLogin, region: string, fetch: Fetch): Source {
  // The chain reads only the process's environment, and the agent's settings may add to that.
  for (const [name, value] of Object.entries(env)) {
    if (name.startsWith("AWS_") && value !== undefined) Deno.env.set(name, value);
  }
  const requestHandler = { handle: (request: HttpRequest) => callAws(request, fetch) };
  const provider = defaultProvider({
    ignoreCache: true,
    // A warning would land on the agent's screen.
    logger: QUIET,
    clientConfig: { requestHandler },
  });
  const callerClientConfig = { region: () => Promise.resolve(region) };
  return () => provider({ callerClientConfig });
}

/** A call of the chain's to SSO or STS, by the agent's own proxy and certificates. */
async function callAws(request: HttpRequest, fetch: Fetch): Promise<{ response: HttpResponse }> {
  const { protocol, hostname, port, path, query, method, headers, body } = request;
  const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
  url.search = buildQueryString(query);
  const answer = await fetch(url, { method, headers, body, redirect: "manual" });
  const response = new HttpResponse({
    statusCode: answer.status,
    headers: Object.fromEntries(answer.headers),
    body: await answer.bytes(),
  });
  return { response };
}

/** The credentials that a command prints, as `aws sts` or a `credential_process` would. */
function exported({ line, cwd }: { line: string; cwd: string }, { env }: AwsLogin): Source {
  const run = async (): Promise<Credentials> => {
    const options = { cwd, env: env as Record<string, string> };
    const text = await output(["/bin/sh", "-c", line], options, { called: "awsCredentialExport" });
    const printed = object(tryParse(text));
    const { AccessKeyId, SecretAccessKey, SessionToken } = object(printed.Credentials ?? printed);
    if (!AccessKeyId || !SecretAccessKey) throw new Error("awsCredentialExport printed none");
    return {
      accessKeyId: string(AccessKeyId),
      secretAccessKey: string(SecretAccessKey),
      sessionToken: string(SessionToken) || undefined,
    };
  };
  let credentials: Promise<Credentials> | undefined;
  return () => credentials ??= run();
}

function renewal({ login: { env, exportCommand }, accessKeyId }: Scope): string {
  if (exportCommand) return "renew the login that awsCredentialExport uses, then try again";
  if (accessKeyId === env.AWS_ACCESS_KEY_ID) {
    return "set a new AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, then " +
      "start the agent again";
  }
  const profile = env.AWS_PROFILE ? ` --profile ${shellWord(env.AWS_PROFILE)}` : "";
  return `renew the login in another terminal, as with \`aws sso login${profile}\`, then try again`;
}
