// Stand-ins for Claude on Vertex and on Foundry. Each enforces its own rules for paths, keys and
// bodies, and hands what it accepts to the stand-in for the Messages API.

export const VERTEX_TOKEN = "ya29.made-up";
export const FOUNDRY_KEY = "made-up-foundry-key";

const VERTEX_PATH =
  /^\/v1\/projects\/[\w-]+\/locations\/[\w-]+\/publishers\/anthropic\/models\/([^/:]+):(streamRawPredict|rawPredict)$/;

/** Google's own errors, which come in a list on a streaming route. */
function googleError(code, status, message, isStream = false) {
  const body = { error: { code, message, status } };
  return Response.json(isStream ? [body] : body, { status: code });
}

/** `options.token`: the bearer token to require. `options.googleErrors`: reword every refusal. */
export function startVertex(provider, options = {}) {
  return startFront(async ({ pathname, headers, body }) => {
    const [, model, verb] = VERTEX_PATH.exec(pathname) ?? [];
    if (!model) return googleError(404, "NOT_FOUND", `no such route: ${pathname}`);
    if (options.token && headers.get("authorization") !== `Bearer ${options.token}`) {
      return googleError(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
    }
    if (model === "count-tokens") return Response.json({ input_tokens: 1 });
    const isStream = verb === "streamRawPredict";
    const invalid = (message) => googleError(400, "INVALID_ARGUMENT", message, isStream);
    if (!body.anthropic_version) return invalid("anthropic_version: required");
    if ("model" in body) return invalid("model: Extra inputs are not permitted");
    if (isStream !== Boolean(body.stream)) return invalid("stream: does not suit this route");

    const answer = await askModel(provider, headers, { ...body, model: decodeURIComponent(model) });
    if (answer.ok || !options.googleErrors) return answer;
    return invalid((await answer.json()).error.message);
  });
}

export function startFoundry(provider) {
  const azureError = (status, message) =>
    Response.json({ error: { code: `${status}`, message } }, { status });
  return startFront(({ pathname, headers, body }) => {
    const keys = [headers.get("x-api-key"), headers.get("api-key")];
    if (!keys.includes(FOUNDRY_KEY)) return azureError(401, "Access denied: invalid key.");
    if (pathname === "/anthropic/v1/messages/count_tokens") {
      return Response.json({ input_tokens: 1 });
    }
    if (pathname !== "/anthropic/v1/messages") return azureError(404, "Resource not found");
    if (!headers.has("anthropic-version")) return azureError(400, "anthropic-version is required");
    if (!body.model) return azureError(404, "The API deployment does not exist.");
    return askModel(provider, headers, body);
  });
}

function askModel(provider, headers, body) {
  const passed = [...headers].filter(([name]) => /^(?:anthropic-|x-claude-)/.test(name));
  const request = { method: "POST", headers: passed, body: JSON.stringify(body) };
  return fetch(`${provider.url}/v1/messages`, request);
}

/** A server that keeps each POST with the status of its answer. */
function startFront(answer) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (incoming) => {
    if (incoming.method !== "POST") return new Response(null, { status: 404 });
    const { pathname } = new URL(incoming.url);
    const request = {
      pathname,
      headers: new Headers(incoming.headers),
      body: await incoming.json(),
    };
    requests.push(request);
    const response = await answer(request);
    request.status = response.status;
    return response;
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    refused: () => requests.filter(({ status }) => status !== 200),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
