import assert from "node:assert/strict";
import { eventually } from "../support/cliff.ts";
import { mentions } from "../support/conversation.ts";
import { AGENTS } from "./agents.ts";
import { stage } from "./stage.ts";

const TASK = "Say that all is done.";
const MODE = "one-shot, terminal";

async function clineStage() {
  const box = await stage("cline", { api: "chat", mode: MODE, task: TASK });
  AGENTS.cline.setUp(box, { rule: "A rule.", skill: "", servers: {} });
  const alone = (...args) =>
    box.exec([AGENTS.cline.program, ...args], { cwd: box.cwd, env: box.env });
  return { ...box, alone, session: AGENTS.cline.modes[MODE](box) };
}

/** The processes that work in this project, as a hub does. */
function processesIn(cwd) {
  return [...Deno.readDirSync("/proc")].map(({ name }) => name).filter((name) => {
    try {
      return /^\d+$/.test(name) && Deno.readLinkSync(`/proc/${name}/cwd`) === cwd;
    } catch {
      return false;
    }
  });
}

const cameThroughCliff = ({ provider }) =>
  provider.requests.filter(({ api }) => api).map(({ headers }) => headers.has("via"));

Deno.test("Cline is routed in each of two runs, keeps its address and leaves no process", async () => {
  await using box = await clineStage();
  box.scripts.main.push({ call: AGENTS.cline.shell('echo "options: [$BUN_OPTIONS]"') });
  await box.session.say({ text: TASK });
  await box.session.say({ text: "Once more.", isResumed: true });
  assert.deepEqual(cameThroughCliff(box), [true, true, true]);
  assert.ok(mentions(box.provider.last().messages, "options: []"));
  assert.deepEqual(processesIn(box.cwd), []);
  const { providers } = JSON.parse(box.read(".cline/data/settings/providers.json"));
  assert.equal(providers["openai-compatible"].settings.baseUrl, `${box.provider.url}/v1`);
});

Deno.test("Cline is routed beside the user's own hub, and resumes what was begun without cliff", async () => {
  await using box = await clineStage();
  try {
    assert.equal((await box.alone("hub", "start")).code, 0);
    assert.equal((await box.alone("--act", TASK)).code, 0);
    const hub = processesIn(box.cwd);
    assert.equal(hub.length, 1);
    await box.session.say({ text: "Once more.", isResumed: true });
    assert.ok(mentions(box.provider.last().messages, TASK));
    await box.session.say({ text: TASK });
    assert.deepEqual(processesIn(box.cwd), hub);
    assert.equal((await box.alone("--act", TASK)).code, 0);
    assert.deepEqual(cameThroughCliff(box), [false, true, true, false]);
  } finally {
    await box.alone("hub", "stop");
    await eventually(() => processesIn(box.cwd).length === 0);
  }
});
