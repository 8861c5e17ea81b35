// A stand-in for Bedrock and Mantle: their authentication, paths and framing, in front of the
// stand-in for Messages. It verifies SigV4 from AWS's description, with none of AWS's code.

import { Buffer } from "node:buffer";
import { createHash, createHmac } from "node:crypto";
import { crc32 } from "node:zlib";

export const API_KEY = "ABSKmade-up";
export const KEYS = { accessKeyId: "AKIDMADEUP", secretAccessKey: "made-up-secret" };
export const MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";

const INVOKE = /^\/model\/([^/]+)\/(invoke|invoke-with-response-stream)$/;
const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=([^/]+)\/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;

export const awsError = (status, type, message) =>
  Response.json({ message }, { status, headers: { "x-amzn-errortype": type } });

/**
 * Options, which a test may change while it runs:
 * - `logins`: by access key, `{ secretAccessKey, sessionToken?, expired? }`
 * - `region`: the one that signatures must name
 * - `open`: take requests with no credentials, as a gateway may
 * - `overflowInStream`: report overflow as an exception in a 200 stream
 */
export function startBedrock(provider, given = {}) {
  const options = { logins: { [KEYS.accessKeyId]: KEYS }, region: "us-west-2", ...given };
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (incoming) => {
    const { method, url } = incoming;
    const request = { method, url: new URL(url), headers: new Headers(incoming.headers) };
    request.bytes = await incoming.bytes();
    requests.push(request);
    const response = authenticate(request, options) ?? await answer(request, provider, options);
    request.status = response.status;
    return response;
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    options,
    requests,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** The refusal, if there is one. Otherwise `request.caller` says who it was. */
function authenticate(request, { logins, region, open }) {
  const { headers, url } = request;
  const authorization = headers.get("authorization");
  if (authorization === `Bearer ${API_KEY}`) return void (request.caller = API_KEY);
  if (!authorization && open) return undefined;
  const [, id, scope, names, signature] = AUTHORIZATION.exec(authorization) ?? [];
  if (!id) return awsError(403, "AccessDeniedException", "Authorization header is missing");
  const login = logins[id];
  if (!login || login.sessionToken !== (headers.get("x-amz-security-token") ?? undefined)) {
    const message = "The security token included in the request is invalid.";
    return awsError(403, "UnrecognizedClientException", message);
  }
  if (login.expired) {
    const message = "The security token included in the request is expired";
    return awsError(403, "ExpiredTokenException", message);
  }
  const service = url.pathname.startsWith("/anthropic/") ? "bedrock-mantle" : "bedrock";
  const day = headers.get("x-amz-date")?.slice(0, 8);
  const signed = names.split(";");
  const required = ["host", ...headers.keys().filter((name) => name.startsWith("x-amz-"))];
  const isValid = scope === `${day}/${region}/${service}/aws4_request` &&
    required.every((name) => signed.includes(name)) &&
    signature === signatureOf(request, scope, signed, login.secretAccessKey);
  if (isValid) return void (request.caller = id);
  const message = "The request signature we calculated does not match the signature you provided.";
  return awsError(403, "InvalidSignatureException", message);
}

function signatureOf({ method, url, headers, bytes }, scope, signed, secret) {
  const hash = (data) => createHash("sha256").update(data).digest("hex");
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const escape = (text) =>
    text.replace(/[^\w.~-]/g, (char) => `%${Buffer.from(char).toString("hex").toUpperCase()}`);
  const canonical = [
    method,
    url.pathname.split("/").map(escape).join("/"),
    [...url.searchParams].map((pair) => pair.map(escape).join("=")).sort().join("&"),
    signed.map((name) => `${name}:${headers.get(name)?.replace(/ +/g, " ")}\n`).join(""),
    signed.join(";"),
    hash(bytes),
  ].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers.get("x-amz-date"), scope, hash(canonical)].join("\n");
  return [...scope.split("/"), text].reduce(hmac, `AWS4${secret}`).toString("hex");
}

async function answer(request, provider, { overflowInStream }) {
  const { method, url: { pathname }, bytes } = request;
  const headers = [...request.headers].filter(([name]) => !/^(?:host|content-length)$/.test(name));
  const ask = (body) => fetch(`${provider.url}/v1/messages`, { method, headers, body });
  if (pathname === "/inference-profiles") return Response.json({ inferenceProfileSummaries: [] });
  if (pathname === "/anthropic/v1/messages") return await ask(bytes);
  const [, model, action] = INVOKE.exec(pathname) ?? [];
  if (!model) return awsError(404, "UnknownOperationException", "Unknown operation");

  const invalid = (message) => awsError(400, "ValidationException", message);
  const { anthropic_version, ...body } = JSON.parse(new TextDecoder().decode(bytes));
  if (!/^(?:bedrock-)?\d{4}-\d\d-\d\d$/.test(anthropic_version)) {
    return invalid("anthropic_version: required");
  }
  const extra = ["model", "stream"].find((field) => field in body);
  if (extra) return invalid(`${extra}: Extra inputs are not permitted`);

  const stream = action !== "invoke";
  const reply = await ask(JSON.stringify({ ...body, model: decodeURIComponent(model), stream }));
  if (!reply.ok) {
    const { message } = (await reply.json()).error;
    if (!message.startsWith("prompt is too long")) return invalid(message);
    const tooLong = "Input is too long for requested model.";
    if (!stream || !overflowInStream) return invalid(tooLong);
    const kind = { ":message-type": "exception", ":exception-type": "validationException" };
    return streamOf(request, [frame(kind, { message: tooLong })]);
  }
  if (!stream) return reply;
  const events = (await reply.text()).matchAll(/^data: (.*)$/gm);
  return streamOf(request, [...events].map(([, json]) => chunk(json)));
}

function streamOf(request, frames) {
  request.answer = Buffer.concat(frames);
  const headers = { "content-type": "application/vnd.amazon.eventstream" };
  return new Response(request.answer, { headers });
}

/** The frame that carries one event's JSON. */
export function chunk(json) {
  const kind = { ":event-type": "chunk", ":message-type": "event" };
  return frame(kind, { bytes: Buffer.from(json).toString("base64"), p: "abcdefgh" });
}

function frame(kind, payload) {
  const uint32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const summed = (...parts) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
  const headers = Buffer.concat(
    Object.entries({ ...kind, ":content-type": "application/json" }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)])
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = summed(uint32(16 + headers.length + body.length), uint32(headers.length));
  return summed(prelude, headers, body);
}
