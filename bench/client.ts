// The least that an agent does: one request, from a file. It prints when the answer had ended.

const response = await fetch(`${Deno.env.get("ANTHROPIC_BASE_URL")}/v1/messages`, {
  method: "POST",
  body: Deno.readFileSync(Deno.args[0]),
});
await response.text();
console.log(Date.now());
Deno.exit(response.ok ? 0 : 1);
