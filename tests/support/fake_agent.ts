// Posts a conversation of argv[0] steps to each base-URL variable, as a scaffold would.

import { Conversation } from "./conversation.ts";

const post = async (url, api, key) => {
  const body = JSON.stringify(new Conversation(api).steps(Number(Deno.args[0])).body());
  await (await fetch(url, { method: "POST", body, headers: { authorization: key } })).text();
};
await post(`${Deno.env.get("ANTHROPIC_BASE_URL")}/v1/messages`, "anthropic", "anthropic-key");
await post(`${Deno.env.get("OPENAI_BASE_URL")}/chat/completions`, "chat", "openai-key");
