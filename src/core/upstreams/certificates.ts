// Reads a network's certificates into the form that Deno's HTTP client takes.

import { join } from "node:path";
import { builtin } from "../../base/system/builtin.ts";
import { causeOf } from "../../base/system/errors.ts";
import { namesIn, statOf } from "../../base/system/paths.ts";
import type { Identity, Network } from "./network.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The authorities to trust beside the public roots. A file that cannot be read is told to `warn`. */
export function readAuthorities(network: Network, warn: (message: string) => void): string[] {
  const named = network.authorities.flatMap(filesAt).flatMap((path) => {
    try {
      return Deno.readTextFileSync(path).match(CERTIFICATE) ?? [];
    } catch (error) {
      warn(`cannot read the certificate authority ${path}: ${causeOf(error)}`);
      return [];
    }
  });
  const all = [...new Set([...named, ...network.trustsSystem ? systemAuthorities(warn) : []])];
  // Deno refuses the whole list for one certificate that it cannot parse.
  return areUsable(all) ? all : all.filter((certificate) => areUsable([certificate]));
}

/** A client certificate and its key, decrypted. Throws an error that names the file at fault. */
export function readIdentity({ cert, key, passphrase }: Identity): Deno.TlsCertifiedKeyPem {
  const read = (path: string, convert = (pem: string) => pem) => {
    try {
      return convert(Deno.readTextFileSync(path));
    } catch (error) {
      throw new Error(`cannot use the client certificate's file ${path}: ${causeOf(error)}`);
    }
  };
  const decrypted = (pem: string) => {
    if (!pem.includes("ENCRYPTED")) return pem;
    const privateKey = builtin("node:crypto").createPrivateKey({ key: pem, passphrase });
    return String(privateKey.export({ type: "pkcs8", format: "pem" }));
  };
  return { cert: read(cert), key: read(key, decrypted) };
}

function filesAt(path: string): string[] {
  if (!statOf(path)?.isDirectory) return [path];
  return namesIn(path).map((name) => join(path, name)).filter((file) => statOf(file)?.isFile);
}

function systemAuthorities(warn: (message: string) => void): string[] {
  try {
    return builtin("node:tls").getCACertificates("system");
  } catch (error) {
    warn(`cannot read the system's certificate store: ${causeOf(error)}`);
    return [];
  }
}

function areUsable(caCerts: string[]): boolean {
  try {
    Deno.createHttpClient({ caCerts }).close();
    return true;
  } catch {
    return false;
  }
}
