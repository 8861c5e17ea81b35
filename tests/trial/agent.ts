// An agent that asks a model 8 times, with a longer history each time. It fails if it is refused.

import { Conversation } from "../support/conversation.ts";

const conversation = new Conversation("anthropic", { model: "claude-sonnet-4-5" });
for (let step = 0; step < 8; step++) {
  const response = await fetch(`${Deno.env.get("ANTHROPIC_BASE_URL")}/v1/messages`, {
    method: "POST",
    headers: { "x-api-key": "made-up", "x-attempt": Deno.env.get("CLIFF_ATTEMPT") },
    body: JSON.stringify(conversation.body({ system: `Attempt in ${Deno.cwd()}` })),
  });
  await response.text();
  if (!response.ok) Deno.exit(1);
  conversation.steps(6);
}
