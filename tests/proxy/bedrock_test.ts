import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { AnthropicBedrock, AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import {
  BedrockRuntimeClient,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { bedrock as dialect } from "../../src/core/dialects/bedrock.ts";
import { classify } from "../../src/core/engine/refusal.ts";
import { describeModel, lookUp } from "../../src/core/models/catalogue.ts";
import { route } from "../../src/core/upstreams/route.ts";
import { Signing } from "../../src/core/upstreams/signing.ts";
import { API_KEY, chunk, KEYS, MODEL, startBedrock } from "../support/bedrock.ts";
import { NOWHERE, scratch, startProxy } from "../support/cliff.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const MOUNT = "/__cliff__/to/bedrock";
const ARN = `arn:aws:bedrock:us-west-2:123456789012:inference-profile/${MODEL}`;
const REGION = "us-west-2";
/** The shape of a client's own signature. cliff reads only the key's id and the region in it. */
const claim = (id = "AKIDCLIENT", region = REGION) => ({
  authorization: `AWS4-HMAC-SHA256 Credential=${id}/20260101/${region}/bedrock/aws4_request, ` +
    "SignedHeaders=host, Signature=00",
});

const history = (steps) => new Conversation("anthropic", { model: MODEL }).steps(steps);
const invocation = (steps) =>
  JSON.stringify(
    history(steps).body({ model: undefined, anthropic_version: "bedrock-2023-05-31" }),
  );

/** Bedrock behind a proxy that has been lent a login, as under `run`. */
function rig(settings = {}, providerOptions = {}) {
  const stack = new AsyncDisposableStack();
  const provider = stack.use(startProvider(providerOptions));
  const aws = stack.use(startBedrock(provider));
  const upstreams = { bedrockUpstream: aws.url, mantleUpstream: `${aws.url}/anthropic` };
  const cliff = stack.use(startProxy(NOWHERE, { threshold: 8000, ...upstreams, ...settings }));
  // By a command, so that this process's own environment has no say.
  const printed = { AccessKeyId: KEYS.accessKeyId, SecretAccessKey: KEYS.secretAccessKey };
  const exportCommand = { line: `echo '${JSON.stringify(printed)}'`, cwd: "/" };
  const loan = cliff.proxy.signing.lend({ env: {}, exportCommand });
  const baseURL = cliff.url + MOUNT + loan.path;
  return { provider, aws, cliff, loan, baseURL, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

const sdkLogin = { awsRegion: REGION, awsAccessKey: "AKIDCLIENT", maxRetries: 0 };

Deno.test("the stand-in takes the official SDK's signature, and no other", async () => {
  await using it = rig();
  const direct = (awsSecretKey) =>
    new AnthropicBedrock({
      ...sdkLogin,
      baseURL: it.aws.url,
      awsAccessKey: KEYS.accessKeyId,
      awsSecretKey,
    })
      .messages.create(history(1).body({ model: ARN }));
  assert.equal((await direct(KEYS.secretAccessKey)).content[0].text, "done");
  await assert.rejects(direct("another"), /signature we calculated/);
});

Deno.test("Anthropic's Bedrock SDK is compacted and signed for, streamed or not", async () => {
  await using it = rig();
  const { messages } = new AnthropicBedrock({
    ...sdkLogin,
    awsSecretKey: "x",
    baseURL: it.baseURL,
  });
  const whole = await messages.create(history(30).body());
  const streamed = await messages.stream(history(31).body({ model: ARN })).finalMessage();
  assert.deepEqual([whole.content[0].text, streamed.content[0].text], ["done", "done"]);
  assert.ok(it.provider.requests.every(({ messages }) => summaryIn(messages)));
  assert.deepEqual(it.aws.requests.map(({ caller }) => caller), [
    KEYS.accessKeyId,
    KEYS.accessKeyId,
  ]);
  assert.deepEqual((await it.cliff.events(2)).map(({ model }) => model), [MODEL, ARN]);
});

Deno.test("Anthropic's Mantle SDK is too", async () => {
  await using it = rig();
  const baseURL = it.baseURL.replace("/bedrock/", "/mantle/");
  const client = new AnthropicBedrockMantle({ ...sdkLogin, awsSecretAccessKey: "x", baseURL });
  await client.messages.stream(history(30).body()).finalMessage();
  assert.ok(summaryIn(it.provider.last().messages));
  assert.equal(it.aws.requests[0].caller, KEYS.accessKeyId);
});

Deno.test("AWS's SDK reads the relayed stream, and cliff's own errors", async () => {
  await using it = rig();
  const invoke = (endpoint) =>
    new BedrockRuntimeClient({
      endpoint,
      region: REGION,
      credentials: { accessKeyId: "AKIDCLIENT", secretAccessKey: "x" },
      authSchemePreference: ["sigv4"],
      requestHandler: new FetchHandler(),
    }).send(new InvokeModelWithResponseStreamCommand({ modelId: ARN, body: invocation(30) }));
  const events = await Array.fromAsync((await invoke(it.baseURL)).body);
  assert.match(new TextDecoder().decode(events.at(-1).chunk.bytes), /message_stop/);
  assert.ok(summaryIn(it.provider.last().messages));
  await assert.rejects(invoke(it.cliff.url + MOUNT), /cliff: this request is signed with SigV4/);
});

/** The SDK's usual handler speaks only HTTP/2. */
class FetchHandler {
  async handle({ protocol, hostname, port, path, method, headers, body }) {
    const answer = await fetch(`${protocol}//${hostname}:${port}${path}`, {
      method,
      headers,
      body,
    });
    const received = Object.fromEntries(answer.headers);
    return { response: { statusCode: answer.status, headers: received, body: answer.body } };
  }
}

Deno.test("an API key passes, the stream's bytes are unchanged, and its usage is counted", async () => {
  await using it = rig();
  const outcomes = [];
  it.cliff.proxy.accounts.record = (outcome) => outcomes.push(outcome);
  const path = `${MOUNT}/model/${MODEL}/invoke-with-response-stream`;
  const response = await it.cliff.post(path, invocation(3), { authorization: `Bearer ${API_KEY}` });
  assert.deepEqual(await response.bytes(), new Uint8Array(it.aws.requests[0].answer));
  const { input, output } = it.provider.last().bill;
  assert.deepEqual(outcomes.map(({ usage }) => [usage.input, usage.output]), [[input, output]]);
});

for (const overflowInStream of [false, true]) {
  Deno.test(`an overflow is sent again with a new signature; in the stream: ${overflowInStream}`, async () => {
    await using it = rig({ threshold: 100_000 }, { window: 12_000 });
    it.aws.options.overflowInStream = overflowInStream;
    const client = new AnthropicBedrock({ ...sdkLogin, awsSecretKey: "x", baseURL: it.baseURL });
    const { content } = await client.messages.stream(history(30).body()).finalMessage();
    assert.equal(content[0].text, "done");
    assert.equal(it.provider.requests[0].refused, "overflow");
    assert.ok(it.aws.requests.every(({ caller }) => caller === KEYS.accessKeyId));
  });
}

Deno.test("nothing is signed without the secret, off Bedrock's routes, or after the run", async () => {
  await using it = rig();
  const invoke = `/model/${MODEL}/invoke`;
  const post = async (path, headers = claim()) =>
    (await (await it.cliff.post(MOUNT + path, invocation(1), headers)).json()).message;
  assert.match(await post(invoke), /use `cliff run -- claude`, or a Bedrock API key/);
  assert.match(await post(`/signed-${"0".repeat(64)}${invoke}`), /signs only for/);
  for (const path of ["/", "/guardrails", "/inference-profiles", `${invoke}/../../../guardrails`]) {
    assert.match(await post(it.loan.path + path), /only Bedrock's model routes/);
  }
  assert.match(await post(it.loan.path + invoke, claim("A", "example.com")), /names no AWS region/);
  assert.deepEqual(it.aws.requests, []);

  assert.match(await post(it.loan.path + invoke, {}), /Authorization header is missing/);
  assert.equal(await post(it.loan.path + invoke), undefined);
  it.loan.withdraw();
  assert.match(await post(it.loan.path + invoke), /signs only for/);
});

Deno.test("AWS's hosts follow the call and the region, and a gateway's stays", () => {
  const signing = new Signing();
  const { path: secret } = signing.lend({ env: {} });
  const targetOf = (bedrock, path, headers) => {
    const request = new Request(`http://127.0.0.1${MOUNT}${secret}${path}`, { headers });
    return signing.admit(request, route(request, { bedrock })).target.href;
  };
  const aws = "https://bedrock-runtime.us-east-1.amazonaws.com";
  assert.deepEqual([
    targetOf(aws, "/inference-profiles?type=A"),
    targetOf(aws, "/model/m/invoke", claim("A", "eu-west-1")),
    targetOf("https://gateway.test/aws", "/inference-profiles", claim()),
  ], [
    "https://bedrock.us-east-1.amazonaws.com/inference-profiles?type=A",
    "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/invoke",
    "https://gateway.test/aws/inference-profiles",
  ]);
});

Deno.test("frames are read however they are split, and a broken one ends the reading", () => {
  const events = ['{"text":"日本語"}', "{}"];
  const broken = new Uint8Array(12);
  const bytes = new Uint8Array(
    [...events.map(chunk), broken, chunk("[]")].flatMap((it) => [...it]),
  );
  for (let size = 1; size <= bytes.length; size++) {
    const seen = [];
    const reader = dialect.stream.reader((data) => seen.push(data));
    for (let at = 0; at < bytes.length; at += size) reader.feed(bytes.slice(at, at + size));
    assert.deepEqual(seen, events);
  }
});

Deno.test("Bedrock's ids have their model's prices and window", async () => {
  const own = await describeModel("claude-sonnet-4-6");
  for (const place of ["", "us.", "global.", "us-gov.", ARN.replace(MODEL, "eu.")]) {
    const model = `${place}anthropic.claude-sonnet-4-6`;
    assert.match((await lookUp(model)).model.id, /claude-sonnet-4-6/);
    const { workingWindow, listedWindow, ratios } = await describeModel(model);
    assert.deepEqual([workingWindow, listedWindow], [own.workingWindow, own.listedWindow], model);
    assert.equal(ratios.cacheRead.toFixed(3), own.ratios.cacheRead.toFixed(3));
  }
  assert.equal(
    await lookUp(ARN.replace(/inference.*/, "application-inference-profile/a1b2")),
    undefined,
  );
});

Deno.test("Bedrock's limit on a body is overflow, and its throttling is not", () => {
  const meaning = (error) => classify({ status: 400, error });
  const message = "1 validation error detected: Value at 'body' failed to satisfy constraint: " +
    "Member must have length less than or equal to 25000000";
  assert.equal(meaning({ message }), "overflow");
  assert.equal(meaning({ type: "throttlingException", message: "Too many tokens" }), "other");
});

/** An agent that runs each of `steps` in a shell, makes a request after each, and prints the answers. */
async function runAgent(box, aws, env, steps) {
  const script = box.write(
    "agent.js",
    `for (const step of ${JSON.stringify(steps)}) {
      await new Deno.Command("sh", { args: ["-c", step] }).output();
      const url = Deno.env.get("ANTHROPIC_BEDROCK_BASE_URL") + "/inference-profiles?type=A%20B";
      const response = await fetch(url, { headers: ${JSON.stringify(claim())} });
      console.log(response.status, (await response.json()).message);
    }`,
  );
  const claude = box.write(
    "claude",
    `#!/bin/sh\nexec "${Deno.execPath()}" run -A ${script}`,
    0o755,
  );
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: aws.url };
  box.write(".claude/settings.json", JSON.stringify({ env: { ...bedrock, ...env } }));
  const options = { env: { AWS_EC2_METADATA_DISABLED: "true" } };
  const { code, stdout, stderr } = await box.cliff(["run", "--", claude], options);
  assert.equal(code, 0, stderr);
  return stdout.trim().split("\n");
}

Deno.test("an expired SSO login says how to renew it, and works once it is renewed", async () => {
  await using box = scratch();
  const roleCredentials = { ...KEYS, sessionToken: "session", expiration: 4102444800000 };
  await using aws = startBedrock(undefined, { logins: { [KEYS.accessKeyId]: roleCredentials } });
  await using portal = startProvider({
    intercept: ({ headers }) =>
      Response.json(headers.get("x-amz-sso_bearer_token") === "made-up" && { roleCredentials }),
  });
  const startUrl = `${portal.url}/start`;
  box.write(
    ".aws/config",
    `[profile work]\nsso_start_url = ${startUrl}\nsso_region = ${REGION}\n` +
      "sso_account_id = 123456789012\nsso_role_name = Developer\n",
  );
  const token = box.write(
    `.aws/sso/cache/${createHash("sha1").update(startUrl).digest("hex")}.json`,
    JSON.stringify({ accessToken: "made-up", expiresAt: "2001-01-01T00:00:00Z" }),
  );
  const env = { AWS_PROFILE: "work", AWS_ENDPOINT_URL: portal.url };
  const [before, after] = await runAgent(box, aws, env, [":", `sed -i~ s/2001/2100/ ${token}`]);
  assert.match(before, /^403 cliff: .*expired.*`aws sso login --profile '?work'?`/);
  assert.equal(after, "200 undefined");
});

Deno.test("keys that AWS calls expired say so too, and their file is read again", async () => {
  await using box = scratch();
  const logins = { OLD: { secretAccessKey: "s", expired: true }, NEW: { secretAccessKey: "s" } };
  await using aws = startBedrock(undefined, { logins });
  const file = box.write(
    ".aws/credentials",
    "[default]\naws_access_key_id=OLD\naws_secret_access_key=s",
  );
  const [before, after] = await runAgent(box, aws, {}, [":", `sed -i~ s/OLD/NEW/ ${file}`]);
  assert.match(before, /^403 cliff: The security token .* is expired.*renew the login/);
  assert.equal(after, "200 undefined");
});

Deno.test("credentials that have run out are fetched again", async () => {
  await using box = scratch();
  const logins = { FIRST: { secretAccessKey: "s" }, SECOND: { secretAccessKey: "s" } };
  await using aws = startBedrock(undefined, { logins });
  const printed = (AccessKeyId, ms) =>
    `printf '{"Version":1,"AccessKeyId":"${AccessKeyId}","SecretAccessKey":"s","Expiration":"%s"}'` +
    ` "$("${Deno.execPath()}" eval 'console.log(new Date(Date.now() + ${ms}).toISOString())')"`;
  const script = box.write("login.sh", printed("FIRST", 2000));
  const second = box.write("second.sh", printed("SECOND", 3_600_000));
  box.write(".aws/config", `[default]\ncredential_process = sh ${script}\n`);
  await runAgent(box, aws, {}, [":", `cp ${second} ${script}; sleep 2`]);
  assert.deepEqual(aws.requests.map(({ caller }) => caller), ["FIRST", "SECOND"]);
});
