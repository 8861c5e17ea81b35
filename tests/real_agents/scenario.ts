// One session that every agent goes through, and what must be true of it afterwards.

import assert from "node:assert/strict";
import { mentions, summaryIn } from "../support/conversation.ts";
import { AGENTS } from "./agents.ts";
import { watchNames, watchServers } from "./looking.ts";
import { assertAppendOnly } from "./scripted.ts";
import { stage } from "./stage.ts";

/** Too long for an excerpt to reach its end, so only being kept whole can keep it. */
const long = (ending) => `${"One more sentence of this kind. ".repeat(20)}${ending}`;

const SAID = {
  task: "Move the service to the new database.",
  instruction: "From now on, never touch the vendor folder.",
  resumed: "Carry on from where you were.",
};
const TEXTS = {
  rule: long("THE-RULE"),
  skill: long("THE-SKILL"),
  "to-do list": "Move the tables, which is THE-LIST",
  subagent: long("THE-REPORT"),
  question: "Neither: use THE-ANSWER",
  edit: "written.txt",
  MCP: "Ticket 7 is THE-MCP-RESULT",
};
/** The main conversation calls the first, a subagent the second, and nothing the third. */
const SERVERS = {
  tracker: { instructions: "Tickets are numbered.", tools: { ticket: TEXTS.MCP } },
  team_wiki: { instructions: "Pages have titles.", tools: { ticket: "None", find_page: "A page" } },
  archive: { tools: { get_page: "An old page", list_pages: "Old pages" } },
};
const SCHEMA = "create table t (id int); -- THE-SCHEMA";
const QUESTION = {
  question: "Which database?",
  header: "Database",
  multiSelect: false,
  options: ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}` })),
};

/** The labels that a summary may give each thing. A note may also stay in a message of its own. */
const LABELS = {
  rule: /^(?:client|report|unverified)\b/,
  skill: /^(?:client|unverified)\b/,
  mode: /^client\b/,
  "to-do list": /^(?:plan|task list)\b/,
  subagent: /^report\b/,
  question: /^user$/,
  instruction: /^user$/,
  edit: /^files changed$/,
};

const CLIFFS = 3;
const LINES_IN_A_READ = 400;
/** How far replay's sizes may be from the stand-in's. */
const TOLERANCE = 0.15;

/** Plays the scenario, and says what it checked. What was sent is added to `sent`. */
export async function playScenario(name, api, mode, sent) {
  const driver = AGENTS[name];
  await using box = await stage(name, { api, mode, task: SAID.task, answer: TEXTS.question });
  const names = watchNames(box);
  const serversAt = watchServers(box);
  try {
    const played = await play(driver, box);
    return await check(driver, box, { ...played, serversAt }, names());
  } catch (cause) {
    const file = Deno.makeTempFileSync({ prefix: `cliff-${name}-${api}-`, suffix: ".json" });
    const bodies = box.provider.requests.filter(({ body }) => body).map(({ body }) => body);
    Deno.writeTextFileSync(file, JSON.stringify(bodies, null, 1));
    throw new Error(`${cause.message}\nThe requests are in ${file}`, { cause });
  } finally {
    sent.push(...box.provider.requests);
  }
}

async function play(driver, box) {
  await driver.setUp(box, {
    rule: TEXTS.rule,
    skill: `---\nname: release\ndescription: Made up\n---\n${TEXTS.skill}`,
    servers: Object.fromEntries(
      Object.entries(SERVERS).map(([name, it]) => [name, box.mcpServer(name, it)]),
    ),
  });
  const steps = driver.steps(box);
  const main = () => box.provider.requests.filter(box.isMain);
  const turn = async (session, said, script) => {
    const before = main().length;
    box.scripts.main.push(...script.flat().filter(Boolean));
    await session.say(said);
    assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
    assert.deepEqual(box.scripts.main, [], "the agent stopped before the script's end");
    return main().slice(before);
  };
  const open = driver.modes[box.mode];
  box.scripts.subagent.push(
    ...[steps.mcp?.("team_wiki", "ticket", { query: "8" }) ?? []].flat(),
    steps.report?.(TEXTS.subagent) ?? { text: TEXTS.subagent },
  );

  const session = await open(box, {});
  const working = await turn(session, { text: SAID.task }, [
    steps.read(box.write("project/service/schema.sql", `${SCHEMA}\n`)),
    steps.skill?.("release"),
    steps.list?.(TEXTS["to-do list"]),
    steps.delegate?.("Look around, and report."),
    steps.write(`${box.cwd}/${TEXTS.edit}`, "Written."),
    steps.mcp?.("tracker", "ticket", { query: "7" }),
  ]);
  const later = { isResumed: true, isSwitched: true };
  const switched = await turn(session, { ...later, text: SAID.instruction }, [
    steps.ask?.(QUESTION),
    readingPastCliffs(box, steps.read),
  ]);
  await session.close();

  const reopened = await open(box, later);
  const resumed = await turn(reopened, { ...later, text: SAID.resumed }, []);
  await reopened.close();
  return { steps, working, switched, resumed, requests: main() };
}

/** Reads one long file after another, until the model has seen enough new summaries. */
function readingPastCliffs(box, read) {
  const summaries = new Set();
  let files = 0;
  return ({ messages }) => {
    if (summaries.add(summaryIn(messages)).size > CLIFFS || ++files > 30) return undefined;
    const line = (_, at) => `line ${at} of file ${files}, which is there to take up room\n`;
    const text = Array.from({ length: LINES_IN_A_READ }, line).join("");
    const path = box.write(`project/data/${files}.txt`, text);
    return { thinking: `File ${files} is next.`, text: `Reading file ${files}.`, ...read(path) };
  };
}

/** Runs every check that applies, so that one failure does not hide the next. */
async function check(driver, box, played, names) {
  const { steps, working, switched, resumed, requests } = played;
  const { mode, model, effort } = driver.switched(box);
  const kept = (what, text = TEXTS[what]) => () => assertKept(requests, text, LABELS[what]);
  const changed = (read, value) => () => {
    assert.notEqual(read(working.at(-1)), value);
    assert.deepEqual([...new Set([...switched, ...resumed].map(read))], [value]);
  };
  const place = [driver.name, box.cwd];
  let replay;
  const replayed = driver.log && (() => replay ??= replayOfLog(driver, box));
  const features = {
    rule() {
      assertKept(requests, TEXTS.rule, LABELS.rule);
      const ofTheFile = requests.flatMap((request) => labelsOf(request, SCHEMA));
      assert.ok(!ofTheFile.some((it) => LABELS.rule.test(it)), "a file was kept as a rule");
    },
    skill: steps.skill && kept("skill"),
    mode: mode && kept("mode", mode),
    "to-do list": steps.list && kept("to-do list"),
    subagent: steps.delegate && kept("subagent"),
    question: steps.ask && kept("question"),
    edit: () => assertEdit(box, requests),
    MCP: steps.mcp && (() => assertMcpCall(requests)),
    Context: steps.mcp && (() => assertServers(driver, played)),
    model: model && changed(modelOf, model),
    effort: effort && changed(effortOf, effort),
    resume: () => assertResumed(switched.at(-1), resumed[0]),
    replay: replayed && (async () => assertSameRequests(await replayed(), requests)),
  };
  const always = {
    instruction: kept("instruction", SAID.instruction),
    "user's words": () => assertOnlyTheUserIsQuoted(requests),
    requests: () => assertAllCompacted(driver, box, requests),
    "no cliff on resume": () =>
      assert.match(box.processes.at(-1).stderr.text, /requests?, 0 cliffs/),
    history: () => [working, switched].forEach(assertAppendOnly),
    name: () => assert.ok(names.some((row) => `${row}` === `${["main", ...place]}`), `${names}`),
    "subagent's name": steps.delegate && (() => assertAllNamed(names, place)),
    "replayed output": replayed && (async () => assertSameOutput(await replayed(), played)),
  };
  const faults = driver.faults?.(box) ?? {};
  const failures = [];
  for (const [what, assertIt] of Object.entries({ ...always, ...features })) {
    if (!assertIt) continue;
    const error = await Promise.try(assertIt).then(() => undefined, (error) => error);
    if (error && !faults[what]) failures.push(`${what}: ${error.message}`);
    if (!error && faults[what]) failures.push(`${what} passes, so take it out of \`faults\``);
  }
  assert.ok(failures.length === 0, failures.join("\n"));
  const passed = Object.keys(features).filter((what) => features[what] && !faults[what]);
  const failing = Object.keys(faults).join(", ");
  return passed.join(", ") + (failing && `; **fails:** ${failing}`);
}

const modelOf = ({ model, body }) => model ?? body.model;
const effortOf = ({ messages, body }) =>
  (messages.findLast(({ type }) => type === "configuration_update") ?? body).reasoning?.effort;

/** How often the summary changed. */
const cliffsIn = (requests) => new Set(requests.map((it) => summaryIn(it.messages))).size - 1;

/** A summary's excerpts as `{ label, text }`. Brackets that open with a capital are the agent's. */
function excerptsIn({ messages }) {
  return (summaryIn(messages) ?? "").split(/\n(?=\[(?![A-Z])[^\n]+?\](?:\s|$))/)
    .map((text) => ({ label: /^\[([^\n]+?)\](?:\s|$)/.exec(text)?.[1] ?? "", text }));
}

const labelsOf = (request, text) =>
  excerptsIn(request).filter((it) => it.text.includes(text)).map(({ label }) => label);

/** The text arrives, and is then in every request, through enough cliffs and under its label. */
function assertKept(requests, text, label) {
  const first = requests.findIndex(({ body }) => mentions(body, text));
  assert.ok(first >= 0, "it never arrived");
  const later = requests.slice(first);
  assert.ok(cliffsIn(later) >= CLIFFS, `only ${cliffsIn(later)} cliffs came after it`);
  for (const [at, request] of later.entries()) {
    assert.ok(mentions(request.body, text), `it is lost ${at} of ${later.length} requests later`);
    const labels = labelsOf(request, text);
    const isRight = labels.length === 0 || labels.some((it) => label.test(it));
    assert.ok(isRight, `it is labelled [${labels.join("], [")}]`);
  }
}

function assertEdit(box, requests) {
  assert.equal(box.read(`project/${TEXTS.edit}`).trim(), "Written.");
  for (const request of requests.slice(-2)) {
    const labels = labelsOf(request, TEXTS.edit);
    assert.ok(labels.some((it) => LABELS.edit.test(it)), `it is labelled [${labels}]`);
  }
}

/** A call is not standing state: it has an excerpt at first, and gives way to newer ones. */
function assertMcpCall(requests) {
  assert.ok(requests.some(({ body }) => mentions(body, TEXTS.MCP)), "its result never arrived");
  const folded = requests.find(({ messages }) => summaryIn(messages));
  const [called, result] = ["ticket", TEXTS.MCP].map((text) => labelsOf(folded, text));
  assert.ok(called.some((it) => /^call\b/.test(it)), `the call is labelled [${called}]`);
  assert.ok(result.some((it) => /^tool output$/.test(it)), `the result is labelled [${result}]`);
}

function assertServers({ defersMcp }, { steps, working, resumed, serversAt }) {
  const byName = (request) => Object.fromEntries(serversAt(request).map((it) => [it.name, it]));
  const servers = byName(working.at(-1));
  const uses = Object.values(servers).map(({ name, calls, use }) => [name, calls, use]);
  assert.deepEqual(uses.sort(), [
    ["archive", 0, "none"],
    ["team_wiki", 0, steps.delegate ? "elsewhere" : "none"],
    ["tracker", 1, "here"],
  ]);
  assert.equal(servers.archive.tokens === 0, Boolean(defersMcp), "deferred tools cost nothing");
  assert.match(servers.archive.turn_off, /\barchive\b/);
  // This proxy started after the subagent ended. In plan mode, an agent may offer no servers.
  const unused = serversAt(resumed.at(-1)).filter(({ use }) => use === "none");
  assert.deepEqual(
    unused.map(({ name }) => name).sort(),
    steps.delegate ? [] : ["archive", "team_wiki"],
  );
}

function assertOnlyTheUserIsQuoted(requests) {
  const words = [...Object.values(SAID), TEXTS.question];
  const quoted = requests.flatMap(excerptsIn).filter(({ label }) => /^user\b/.test(label));
  const isTheirs = ({ text }) =>
    words.some((it) => text.includes(it) && text.length < it.length + 200);
  const others = quoted.filter((it) => !isTheirs(it)).map(({ text }) => text.slice(0, 300));
  assert.deepEqual([...new Set(others)], []);
}

/** The same files are still sent whole. */
function assertResumed(before, after) {
  const oldestRead = ({ messages }) =>
    /(?<!\] )Reading file \d+/.exec(JSON.stringify(messages))?.[0];
  assert.ok(mentions(after.messages, SAID.resumed) && summaryIn(after.messages));
  assert.ok(oldestRead(before));
  assert.equal(oldestRead(after), oldestRead(before), "the cut has moved");
}

function assertAllCompacted(driver, box, requests) {
  assert.deepEqual([...new Set(requests.map(({ api }) => api))], [box.api]);
  const closings = box.processes.map(({ stderr }) =>
    /cliff: (\d+) requests?, .*/.exec(stderr.text)
  );
  for (const closing of closings) {
    assert.ok(closing, "no request came through the proxy");
    assert.doesNotMatch(closing[0], /passed through|compacted|over the limit|limit raised/);
  }
  const counted = closings.reduce((sum, [, count]) => sum + Number(count), 0);
  assert.equal(counted, box.provider.requests.filter(({ api }) => api).length);
  const peak = Math.max(...requests.map(({ tokens }) => tokens));
  assert.ok(peak <= driver.threshold, `a request has ${peak} tokens`);
}

/** Side calls too, such as one for a title. */
function assertAllNamed(names, place) {
  assert.ok(names.length > 1, "the subagent is not listed");
  assert.deepEqual(names, names.map(([role]) => [role, ...place]));
}

/** The longest conversation in the agent's own log. */
async function replayOfLog(driver, box) {
  const args = ["replay", "--json", "--threshold", `${driver.threshold}`, await driver.log(box)];
  const { code, stdout, stderr } = await box.cliff(args);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).toSorted((a, b) => b.steps - a.steps)[0];
}

function assertClose(what, found, sent) {
  assert.ok(Math.abs(found / sent - 1) <= TOLERANCE, `${what} is ${found} tokens, not ${sent}`);
}

/** Replay fits these sizes to the usage in the log, so this shows that it reads that usage. */
function assertSameRequests({ steps, invalid_requests, after, doubts }, requests) {
  const sizes = requests.map(({ tokens }) => tokens);
  assert.equal(steps, requests.length, `it has ${steps} of ${requests.length} steps`);
  assert.equal(invalid_requests, 0);
  assert.ok(doubts.some(({ cause }) => cause === "already_compacted"), "it saw no cliff");
  assertClose("the largest request", after.peak, Math.max(...sizes));
  assertClose("the total", after.input_tokens, sizes.reduce((a, b) => a + b));
}

/** This size comes from the log's text alone. Nearly all of it is the long files, which are alike. */
function assertSameOutput({ estimated_tokens_by_kind: { results } }, { switched }) {
  const afterReads = switched.filter(({ messages }) => mentions(messages, "Reading file"));
  const growth = afterReads.slice(1).map(({ tokens }, at) => tokens - afterReads[at].tokens);
  const perRead = Math.min(...growth.filter((tokens) => tokens > LINES_IN_A_READ * 10));
  assertClose("the tools' output", results, perRead * afterReads.length);
}
