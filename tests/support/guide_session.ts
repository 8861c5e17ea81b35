// The session that the Guide shows. Run as a program, this file stands in for `claude`: it works
// through the script, saves a log as Claude Code does, and without -p stays until its input ends.

import { SIGNS } from "./signs.ts";
import { chained, jsonl, typed } from "./transcripts.ts";

const TASK = "Replace floating-point prices with the Money type.";
/** What the user types later, by step. */
const TYPED = {
  2: "Keep the public API as it is, and round half to even.",
  38: "Those look right. Carry on with the rest.",
};
const MODEL = "claude-sonnet-4-6";
const MODULES = `cart catalog checkout coupons currency exports invoices ledger orders payouts
  refunds reports returns shipping tax wallet quotes fees plans credits`.split(/\s+/);

/** Printed once the agent has nothing left to do. */
export const DONE = "All 20 modules now use Money.";

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n + 1)).join("\n");

/** Read, edit, test: what the model says and calls, and what the tool answers. */
function stepsFor(name) {
  const file_path = `src/${name}.ts`;
  const [old_string, new_string] = ["sum + line.price", "sum.plus(line.price)"];
  const code = (n) => n === 1 ? `const add = (sum, line) => ${old_string};` : `total${n}(add);`;
  const passed = lines(300, (n) => `ok ${n} - ${name} adds up order ${n} to the cent`);
  return [{
    call: { name: "Read", input: { file_path } },
    output: lines(200, (n) => `${n}\t${code(n)}`),
  }, {
    text: `The totals in ${name} are added as floats.`,
    call: { name: "Edit", input: { file_path, old_string, new_string } },
    output: `The file ${file_path} has been updated successfully.`,
  }, {
    call: { name: "Bash", input: { command: `npm test -- ${name}` } },
    output: `${passed}\n300 passed, 0 failed`,
  }];
}

const STEPS = [...MODULES.flatMap(stepsFor), { text: DONE }];

/** The stand-in provider's half of the script. */
export function reply({ headers }) {
  const { text, call } = STEPS[Number(headers.get("x-step"))];
  return { text, call };
}

async function work() {
  const session = crypto.randomUUID();
  const headers = { ...SIGNS["Claude Code"].headers, "x-claude-code-session-id": session };
  const system = `# Environment\n - Primary working directory: ${Deno.cwd()}\n`;
  const tools = ["Read", "Edit", "Bash"].map((name) => ({ name, input_schema: {} }));
  const log = [typed(TASK)];
  for (const [step, { output }] of STEPS.entries()) {
    const messages = log.map(({ message: { role, content } }) => ({ role, content }));
    const response = await fetch(`${Deno.env.get("ANTHROPIC_BASE_URL")}/v1/messages`, {
      method: "POST",
      headers: { ...headers, "x-step": `${step}` },
      body: JSON.stringify({ model: MODEL, max_tokens: 1024, system, tools, messages }),
    });
    const message = await response.json();
    if (!response.ok) {
      console.error(`API Error: ${response.status} ${message.error.message}`);
      Deno.exit(1);
    }
    log.push({ type: "assistant", message });
    if (!output) break;
    const result = { type: "tool_result", tool_use_id: message.content.at(-1).id, content: output };
    const said = TYPED[step] ? [{ type: "text", text: TYPED[step] }] : [];
    log.push(typed([result, ...said]));
  }
  const folder = `${Deno.env.get("HOME")}/.claude/projects/shop`;
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(`${folder}/${session}.jsonl`, jsonl(chained(log)));
}

if (import.meta.main) {
  await work();
  console.log(DONE);
  if (!Deno.args.includes("-p")) await new Response(Deno.stdin.readable).text();
}
