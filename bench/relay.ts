// The plain relay that cliff is measured against: read the body, fetch.

const [port, upstream] = Deno.args;
Deno.serve({ hostname: "127.0.0.1", port: Number(port), onListen() {} }, async (request) => {
  const body = await request.arrayBuffer();
  return await fetch(upstream + new URL(request.url).pathname, { method: "POST", body });
});
