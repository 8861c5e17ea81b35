import { acp, call, oneShot } from "../driving.ts";
import { PLATFORM } from "../packages.ts";

/** A provider, its first model and its second. */
const MODELS = {
  anthropic: ["anthropic", "claude-sonnet-4-5", "claude-opus-4-5"],
  responses: ["openai-native", "gpt-5", "gpt-5-mini"],
  chat: ["openai-compatible", "first", "second"],
  gemini: ["gemini", "gemini-2.5-pro", "gemini-2.5-flash"],
};

const sessionsOf = (box) => `${box.home}/.cline/data/sessions`;

function flagsFor({ isSwitched }, box) {
  const [, first, second] = MODELS[box.api];
  const choices = isSwitched ? ["--plan", "--model", second] : ["--act", "--model", first];
  return [...choices, "--auto-approve", "true"];
}

/** Gives the terminal interface, which is what `--id` opens, a terminal. */
function allowTerminal(box) {
  const program = Deno.readLinkSync(`${box.home}/bin/cline`);
  Deno.removeSync(`${box.home}/bin/cline`);
  const script = `#!/bin/sh
[ "$1" = --id ] || exec '${program}' "$@"
exec script -qec "stty rows 40 cols 120; exec '${program}' $*" /dev/null
`;
  box.write("bin/cline", script, 0o755);
}

/** Resumes the only session in the terminal interface, for one turn. */
async function sayInTerminal(box, turn) {
  // If its random id has `__` in it, the subagents get a second folder.
  const id = [...Deno.readDirSync(sessionsOf(box))].map(({ name }) => name)
    .reduce((a, b) => a.length > b.length ? a : b);
  const saved = () => Deno.readTextFileSync(`${sessionsOf(box)}/${id}/${id}.messages.json`);
  const turnsDone = () => saved().split("All done.").length;
  const before = turnsDone();
  const agent = box.start(["--id", id, ...flagsFor(turn, box)], { stdin: "piped" });
  const type = (keys) => agent.input.write(new TextEncoder().encode(keys));
  const shows = (text) => agent.until(() => agent.stdout.text.includes(text));
  await shows("done.");
  await type(`\x1b[200~${turn.text}\x1b[201~`);
  await shows(turn.text.split(" ").at(-1));
  await type("\r");
  let hasAnswered = false;
  await agent.until(async () => {
    if (!hasAnswered && agent.stdout.text.includes("SQLite")) {
      hasAnswered = true;
      await type("\r");
    }
    return turnsDone() > before;
  });
  // A key that comes before the turn has ended on the screen is not taken for a wish to leave.
  const leaving = setInterval(() => type("\x04").catch(() => {}), 200);
  await agent.ended().finally(() => clearInterval(leaving));
}

/** Only the first turn can be one-shot, since Cline resumes in its terminal interface. */
function commandLine(box) {
  const once = oneShot((turn) => [...flagsFor(turn, box), turn.text])(box);
  return { ...once, say: (turn) => turn.isResumed ? sayInTerminal(box, turn) : once.say(turn) };
}

async function editor(box) {
  const switching = () => ({ "session/set_model": { modelId: MODELS[box.api][2] } });
  const session = await acp({ args: ["--acp"], switching })(box);
  const agent = box.processes.at(-1);
  // It takes no notice of SIGTERM.
  return { ...session, close: () => agent.input.close().then(() => agent.ended()) };
}

/** Saves a provider with a made-up key, as `cline auth` does. */
function signIn(box, provider, more) {
  const settings = { provider, apiKey: "made-up", ...more };
  const providers = { [provider]: { settings, updatedAt: new Date().toISOString() } };
  const file = { version: 1, lastUsedProvider: provider, providers };
  return box.write(".cline/data/settings/providers.json", JSON.stringify(file));
}

export default {
  name: "Cline",
  package: "cline",
  command: "cline",
  program: `@cline/cli-${PLATFORM}/bin/cline`,
  env: { CLINE_NO_AUTO_UPDATE: "1", CLINE_TELEMETRY_DISABLED: "1" },
  threshold: 26_000,
  runs: [
    ["anthropic", "ACP"],
    ["responses", "one-shot, terminal"],
    ["chat", "one-shot, terminal"],
    [
      "gemini",
      "ACP",
    ],
  ],
  modes: { "one-shot, terminal": commandLine, ACP: editor },

  setUp(box, { rule, skill, servers }) {
    const [provider, model] = MODELS[box.api];
    signIn(box, provider, {
      model,
      baseUrl: box.api === "chat" ? `${box.provider.url}/v1` : undefined,
    });
    box.write("project/.clinerules/rule.md", rule);
    box.write("project/.cline/skills/release/SKILL.md", skill);
    box.write(
      ".cline/data/settings/cline_mcp_settings.json",
      JSON.stringify({ mcpServers: servers }),
    );
    if (box.mode !== "ACP") allowTerminal(box);
    else {
      Object.assign(box.env, {
        CLINE_PROVIDER: provider,
        CLINE_MODEL: model,
        CLINE_API_KEY: "made-up",
      });
    }
  },

  steps: (box) => ({
    read: (path) => call("read_files", { files: [{ path }] }),
    skill: (skill) => call("skills", { skill }),
    delegate: (task) => call("spawn_agent", { systemPrompt: "You survey code.", task }),
    // OpenAI's models are given a tool for patches instead.
    write: (path, text) =>
      box.api === "responses"
        ? call("apply_patch", {
          input: `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`,
        })
        : call("editor", { path, new_text: text }),
    mcp: (server, tool, input) => call(`${server}__${tool}`, input),
    ask: box.mode === "ACP"
      ? undefined
      : ({ question }) => call("ask_question", { question, options: [box.answer, "SQLite"] }),
  }),
  // Over ACP a change of mode does not reach a session that has begun.
  switched: (box) => ({
    mode: box.mode !== "ACP" && "You are in Plan mode",
    model: MODELS[box.api][2],
  }),
  log: sessionsOf,
  faults: () => ({
    "subagent's name": "the model writes a subagent's system prompt, and no header names Cline",
  }),

  shell: (command) => ({ name: "run_commands", input: { commands: [command] } }),
};
