// What a running proxy calls the conversations of a real agent.

/** Asks the workspace's proxy at each request, and gives the rows that it has listed, by id. */
export function watchNames(box) {
  const rows = new Map();
  const { options } = box.provider;
  const { intercept } = options;
  options.intercept = async (request) => {
    // As it starts, cliff asks whether the upstream is another cliff.
    if (!request.api) return intercept?.(request);
    const state = ".local/state/cliff";
    const { name } = [...Deno.readDirSync(`${box.home}/${state}`)]
      .find(({ name }) => name.startsWith("secret-"));
    const [secret] = box.read(`${state}/${name}`).split("\n");
    const url = `http://127.0.0.1:${name.split("-")[1]}/__cliff__/conversations`;
    const response = await fetch(url, { headers: { authorization: `Bearer ${secret}` } });
    for (const row of await response.json()) rows.set(row.id, row);
    return intercept?.(request);
  };
  /** As sorted `[role, agent, folder]`. */
  return () => [...rows.values()].map(({ role, agent, folder }) => [role, agent, folder]).sort();
}
