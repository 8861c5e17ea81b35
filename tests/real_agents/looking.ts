// What a running proxy says of the conversations of a real agent.

/** Asks the workspace's proxy, which must be running, for what is under its `conversations`. */
async function ask(box, path = "") {
  const state = ".local/state/cliff";
  const { name } = [...Deno.readDirSync(`${box.home}/${state}`)]
    .find(({ name }) => name.startsWith("secret-"));
  const [secret] = box.read(`${state}/${name}`).split("\n");
  const url = `http://127.0.0.1:${name.split("-")[1]}/__cliff__/conversations${path}`;
  const response = await fetch(url, { headers: { authorization: `Bearer ${secret}` } });
  return await response.json();
}

/** Gives the MCP servers that the proxy listed at each request of the main conversation. */
export function watchServers(box) {
  const seen = new Map();
  const { options } = box.provider;
  const { intercept } = options;
  options.intercept = async (request) => {
    if (request.api && box.isMain(request)) {
      const { id } = (await ask(box)).find(({ role }) => role === "main");
      seen.set(request, (await ask(box, `/${id}`)).contents.servers);
    }
    return intercept?.(request);
  };
  return (request) => seen.get(request);
}

/** Asks the workspace's proxy at each request, and gives the rows that it has listed, by id. */
export function watchNames(box) {
  const rows = new Map();
  const { options } = box.provider;
  const { intercept } = options;
  options.intercept = async (request) => {
    // As it starts, cliff asks whether the upstream is another cliff.
    if (!request.api) return intercept?.(request);
    for (const row of await ask(box)) rows.set(row.id, row);
    return intercept?.(request);
  };
  /** As sorted `[role, agent, folder]`. */
  return () => [...rows.values()].map(({ role, agent, folder }) => [role, agent, folder]).sort();
}
