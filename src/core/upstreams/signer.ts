// What the sender, the guard of signing and the signer agree on.

import type { Bytes } from "../../base/wire/bytes.ts";
import type { Variables } from "./network.ts";

/** Where an agent's AWS credentials come from. */
export interface AwsLogin {
  env: Variables;
  /** A shell command that prints credentials, in the place of AWS's chain. */
  exportCommand?: { line: string; cwd: string };
}

/** A request as it is about to be sent. */
export interface Outgoing extends RequestInit {
  target: URL;
  method: string;
  headers: Headers;
  body: Bytes | undefined;
}

/** `fetch`, by the client's network. */
export type Fetch = (url: URL, init: RequestInit) => Promise<Response>;

/** Sends a request with a signature of cliff's making. */
export type Signer = (outgoing: Outgoing, fetch: Fetch) => Promise<Response>;

/** Credentials that are missing or stale. The message says how to renew them. */
export class LoginError extends Error {
  override name = "LoginError";
}
