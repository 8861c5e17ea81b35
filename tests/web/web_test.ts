import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Access, isFromOwnPage } from "../../src/commands/web/access.ts";
import { added, moneyOf } from "../../src/core/tally/tally.ts";
import { eventually } from "../support/cliff.ts";
import { CLAUDE, inFolder, stop, webRig } from "./rig.ts";

async function ask(url, token, method = "GET", more = {}) {
  const response = await fetch(url, {
    method,
    headers: { authorization: `Bearer ${token}`, ...more },
  });
  return { status: response.status, text: await response.text() };
}
const redeem = (origin, ticket) => ask(`${origin}/ticket`, ticket, "POST");
const secretOf = async ({ origin, ticket }) =>
  JSON.parse((await redeem(origin, ticket)).text).secret;

Deno.test("text and orders need the secret, which a ticket gives once and only to the page", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  await proxy.send(inFolder("/work/app").steps(20), {}, CLAUDE);
  const foreign = { origin: "http://127.0.0.1:9" };
  assert.equal((await ask(`${web.origin}/ticket`, web.ticket, "POST", foreign)).status, 403);
  const secret = await secretOf(web);
  assert.equal((await redeem(web.origin, web.ticket)).status, 401);

  const { text } = await ask(`${web.origin}/private/view/conversations`, secret);
  const [, key] = text.match(/#\/conversations\/([\w-]+)/);
  for (
    const [path, method, status] of [
      ["view/conversations", "GET", 200],
      [`view/conversations/${key}`, "GET", 200],
      ["view/context", "GET", 200],
      ["view/money", "GET", 200],
      [`item/${key}/kept/1?message=0`, "GET", 200],
      [`item/${key}/kept/1?message=7`, "GET", 409],
      [`order/${key}/hold`, "POST", 204],
    ]
  ) {
    const url = `${web.origin}/private/${path}`;
    const tries = [["", {}], [web.ticket, {}], [secret, foreign], [secret, {}]];
    const answers = await Promise.all(tries.map(([token, more]) => ask(url, token, method, more)));
    assert.deepEqual(answers.map((it) => it.status), [401, 401, 403, status], path);
  }
});

Deno.test("only a loopback name is accepted as the host", () => {
  const accepts = (host) => isFromOwnPage({ headers: new Headers({ host }) });
  const hosts = ["127.0.0.1:80", "localhost:81", "rebound.test:80", "127.0.0.1.rebound.test", ""];
  assert.deepEqual(hosts.map(accepts), [true, true, false, false, false]);
});

Deno.test("a ticket lasts ten minutes", () => {
  const access = new Access();
  assert.ok(access.redeem(access.newTicket(undefined, 0), 599_000));
  assert.equal(access.redeem(access.newTicket(undefined, 0), 601_000), undefined);
});

Deno.test("the opener gets a private file and no ticket; the file goes on use or at exit", async () => {
  await using rig = webRig();
  const { box } = rig;
  for (const name of ["xdg-open", "open"]) {
    box.write(`bin/${name}`, '#!/bin/sh\necho "$@" > "$HOME/opened"\n', 0o755);
  }
  for (const isUsed of [true, false]) {
    box.write("opened", "");
    const web = await rig.web([], { env: { PATH: `${box.home}/bin:/usr/bin:/bin` } });
    const file = await eventually(() => box.read("opened").trim());
    assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
    const [, ticket] = Deno.readTextFileSync(file).match(/#ticket=(\w+)/);
    assert.ok(!file.includes(ticket));
    if (isUsed) assert.equal((await redeem(web.origin, ticket)).status, 200);
    else await stop(web.child);
    assert.ok(!existsSync(file));
  }
});

Deno.test("with no proxy and no opener, it says so and still shows the ledger's money", async () => {
  await using rig = webRig();
  const store = ["--store", `${rig.box.home}/other.db`];
  const proxy = await rig.serve(store);
  await proxy.send(inFolder("/work/app").steps(90), {}, CLAUDE);
  await stop(proxy.child);
  const web = await rig.web(store, { env: { PATH: rig.box.home } });
  await eventually(() => web.log.text.includes("cannot open a browser"));
  const secret = await secretOf(web);
  const view = async (name) => (await ask(`${web.origin}/private/view/${name}`, secret)).text;
  assert.match(await view("conversations"), /No proxy is running/);
  const { total } = JSON.parse((await rig.box.cliff(["stats", "--json", ...store])).stdout);
  const [, shown] = (await view("money")).match(/With cliff<\/small><b>\$([\d.]+)/);
  assert.ok(total.cost > 0.05 && Math.abs(shown - total.cost) < 0.006);
});

Deno.test("re-reads come off the saving, and shadow mode swaps with and without", () => {
  const rows = [
    { mode: "live", tally: added({ requests: 1, cost: 3, otherCost: 10, rereadCost: 1 }) },
    { mode: "shadow", tally: added({ requests: 1, cost: 8, otherCost: 6 }) },
  ];
  const figures = rows.map(({ tally, mode }) => moneyOf(tally, mode));
  assert.deepEqual(figures.map((it) => [it.withCliff, it.withoutCliff, it.saving]), [[3, 9, 6], [
    6,
    8,
    2,
  ]]);
});
