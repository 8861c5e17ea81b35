// The items of each API that have rules on order, adjacency or reference, as a client would add them.
// A move follows a whole step. It is given its number `n`, a random `pick`, and what is still `open`.

export const system = (...content) => ({ role: "system", content });
export const assistant = (...content) => ({ role: "assistant", content });
export const user = (...content) => ({ role: "user", content });
export const text = (text) => ({ type: "text", text });

export const define = (definition) => ({
  type: "tool_addition",
  tool: { type: "tool_definition", definition },
});
export const change = (type, name) => ({ type, tool: { type: "tool_reference", name } });
export const update = (settings) => ({ type: "configuration_update", ...settings });

const TOOLS = ["first", "second", "server one", "server two"];
const isServer = (name) => name.startsWith("server");
const oneOf = (list, pick) => list[pick % list.length];
const effortOnly = (effort) => ({ ...system(), output_config: { effort } });

function definition(name, { n, open }) {
  open.defined.add(name);
  return define(
    isServer(name)
      ? { type: "mcp_toolset", mcp_server_name: name, default_config: { enabled: n % 2 === 0 } }
      : { name, description: `version ${n}`, input_schema: { type: "object" } },
  );
}

function reference(type, name) {
  if (!isServer(name)) return change(type, name);
  return { type, tool: { type: "mcp_toolset_reference", server_name: name } };
}

/** A move that needs a tool that has been defined. */
const withDefined = (move) => (talk, turn) => {
  const name = oneOf([...turn.open.defined], turn.pick);
  if (name) move(talk, name, turn);
};

/** Starts a long call, or takes the one that is open a step further, or ends it. */
const longCall = (kind, { start, proceed, finish }) => (talk, { n, pick, open }) => {
  const id = open.calls.find((id) => id.startsWith(kind));
  if (!id) {
    open.calls.push(`${kind}_${n}`);
    return talk.push(...start(`${kind}_${n}`, n));
  }
  if (proceed && pick % 3 > 0) return talk.push(...proceed(id, n));
  open.calls.splice(open.calls.indexOf(id), 1);
  talk.push(...finish(id, n));
};

const toolUse = (id, fields) => ({ type: "tool_use", id, name: "Bash", input: {}, ...fields });
const toolResult = (tool_use_id, fields) => ({ type: "tool_result", tool_use_id, ...fields });
const serverCall = (id, name) => ({ type: "server_tool_use", id, name, input: {} });
const calledByCode = (tool_id, n) =>
  toolUse(`inner_${n}`, { caller: { type: "code_execution_20260120", tool_id } });
const answerBeside = (n, result) => [
  assistant(toolUse(`beside_${n}`)),
  user(toolResult(`beside_${n}`), result),
];

const anthropic = [
  (talk, turn) => talk.push(system(definition(oneOf(TOOLS, turn.pick), turn))),
  (talk, turn) => talk.push(system(definition(oneOf(TOOLS, turn.pick), turn), text("New tool."))),
  withDefined((talk, name) => talk.push(system(reference("tool_removal", name)))),
  withDefined((talk, name) => talk.push(system(reference("tool_addition", name)))),
  withDefined((talk, name, turn) =>
    talk.push(system(reference("tool_removal", name), definition(name, turn)))
  ),
  withDefined((talk, name, { n }) => {
    const listing = { type: "mcp_tool_listing", mcp_server_name: name, tools: [] };
    if (isServer(name)) talk.push(assistant(listing, text("Listed.")), user(text(`Go on ${n}.`)));
  }),
  (talk, { n }) => talk.push(effortOnly(`level ${n}`)),
  (talk, { n }) =>
    talk.push(assistant(text("Done.")), effortOnly(`level ${n}`), user(text("More."))),
  (talk, { n }) => talk.push(system(text(`Plan mode is active. ${n}`))),
  (talk, { n }) =>
    talk.push(effortOnly(`level ${n}`), {
      ...system(text("Hurry.")),
      clear_at: "next_user_message",
    }),
  (talk, { n }) =>
    talk.push(
      assistant(serverCall(`search_${n}`, "web_search"), {
        type: "web_search_tool_result",
        tool_use_id: `search_${n}`,
        content: [],
      }),
      { ...system(text("The turn was paused.")), output_config: { effort: `level ${n}` } },
    ),
  longCall("job", {
    start: (id) => [assistant(toolUse(id)), user(toolResult(id, { status: "running" }))],
    proceed: (id, n) => answerBeside(n, toolResult(id, { status: "running" })),
    finish: (id, n) => answerBeside(n, toolResult(id, { status: "completed" })),
  }),
  longCall("code", {
    start: (id, n) => [
      assistant(serverCall(id, "code_execution"), calledByCode(id, n)),
      user(toolResult(`inner_${n}`)),
    ],
    proceed: (id, n) => [assistant(calledByCode(id, n)), user(toolResult(`inner_${n}`))],
    finish: (id) => [
      assistant({ type: "code_execution_tool_result", tool_use_id: id, content: {} }, text("Ran.")),
      user(text("Thanks.")),
    ],
  }),
];

const SETTINGS = [
  (n) => ({ reasoning: { effort: `level ${n}` } }),
  (n) => ({ text: { verbosity: `level ${n}` } }),
  (n) => ({ reasoning: { effort: `level ${n}` }, text: { verbosity: `level ${n}` } }),
];
const functionCall = (call_id, fields) => ({
  type: "function_call",
  call_id,
  name: "Bash",
  arguments: "{}",
  ...fields,
});
const output = (call_id, fields) => ({
  type: "function_call_output",
  call_id,
  output: "ok",
  ...fields,
});
const calledByProgram = (caller_id, n) => {
  const caller = { type: "program", caller_id };
  return [functionCall(`inner_${n}`, { caller }), output(`inner_${n}`, { caller })];
};

const responses = [
  (talk, { n, pick }) => talk.push(update(oneOf(SETTINGS, pick)(n))),
  (talk, { n, pick }) =>
    talk.push(update({ id: `cfg_${n}`, ...oneOf(SETTINGS, pick)(n) })).say("More."),
  (talk, { n }) => talk.push({ role: "developer", content: `<permissions>${n}</permissions>` }),
  (talk, { pick }) =>
    talk.push({
      type: "additional_tools",
      role: "developer",
      tools: [{ name: oneOf(TOOLS, pick) }],
    }),
  (talk, { n, pick }) =>
    talk.push(
      { type: "tool_search_call", call_id: `search_${n}`, arguments: {} },
      { type: "tool_search_output", call_id: `search_${n}`, tools: [{ name: oneOf(TOOLS, pick) }] },
      update(oneOf(SETTINGS, pick)(n)),
    ),
  (talk, { n }) => talk.push({ type: "compaction", encrypted_content: `opaque ${n}` }),
  (talk, { n }) =>
    talk.push(
      { type: "mcp_list_tools", id: `list_${n}`, server_label: "server", tools: [] },
      { type: "mcp_approval_request", id: `ask_${n}`, name: "look", arguments: "{}" },
      { type: "mcp_approval_response", approval_request_id: `ask_${n}`, approve: true },
      { type: "mcp_call", id: `mcp_${n}`, approval_request_id: `ask_${n}`, output: "ok" },
    ).say("Thanks."),
  (talk, { n }) =>
    talk.push(
      { type: "reasoning_deadline", id: `deadline_${n}`, deadline: "soon", reason: "updated" },
      { type: "clock_call", id: `asked_${n}`, call_id: `clock_${n}` },
      { type: "clock_call_output", id: `told_${n}`, call_id: `clock_${n}`, output: "noon" },
      { type: "current_time_reminder", id: `time_${n}`, current_time: "noon" },
    ),
  longCall("async", {
    start: (
      id,
      n,
    ) => [functionCall(id, { async: true }), functionCall(`beside_${n}`), output(`beside_${n}`)],
    finish: (id) => [output(id)],
  }),
  longCall("program", {
    start: (id, n) => [{ type: "program", call_id: id, code: "run()" }, ...calledByProgram(id, n)],
    proceed: calledByProgram,
    finish: (id) => [
      { type: "program_output", call_id: id, result: "ok" },
      { role: "user", content: "Thanks." },
    ],
  }),
];

const chatUpdate = (content, effort) => ({
  role: "system",
  content,
  configuration_update: { reasoning: { effort } },
});

const chat = [
  (talk, { n }) => talk.push(chatUpdate("", `level ${n}`)),
  (talk, { n }) => talk.push(chatUpdate(`Plan mode is active. ${n}`, `level ${n}`)).say("More."),
  (talk, { n }) => talk.push({ role: "developer", content: `<mode>${n}</mode>` }),
  (talk) => talk.push({ role: "assistant", content: "Done." }).say("More."),
];

const said = (role, text) => ({ role, parts: [{ text }] });

const gemini = [
  (talk) => talk.messages.push(said("model", "Done."), said("user", "More.")),
  (talk) => talk.messages.push(said("user", "Typed meanwhile.")),
  // A step of another model has no signature, which is legal once the user has spoken after it.
  (talk) =>
    talk.messages.push(
      { role: "model", parts: [{ functionCall: { name: "Bash", args: {} } }] },
      { role: "user", parts: [{ functionResponse: { name: "Bash", response: {} } }] },
      said("user", "Another model now."),
    ),
];

export const MOVES = { anthropic, chat, responses, gemini };

const plain = () => {};

/** The ways in which a head can begin and end. */
export const OPENINGS = {
  anthropic: [
    plain,
    (talk) => talk.push({ ...system(text("Rules.")), output_config: { effort: "at first" } }),
    (talk) => talk.messages.unshift(effortOnly("at first")),
    (talk) => talk.push({ ...effortOnly("at first"), content: "" }),
    (talk) =>
      talk.messages.unshift(assistant({
        type: "compaction",
        content: "So far.",
        signature: "signed",
        tool_changes: [define({ name: "first", description: "from before" })],
      })),
  ],
  chat: [plain, (talk) => talk.push(chatUpdate("", "at first"))],
  responses: [plain, ...SETTINGS.map((settings) => (talk) => talk.push(update(settings("one"))))],
  gemini: [plain],
};
