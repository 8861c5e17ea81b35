// The commands that show what proxies are doing and have done.

import { type Command, Option } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { day, port } from "../../core/settings/values.ts";
import { chosenFor, examples, nameOption, parsedAs, withSettings } from "./options.ts";

export function status(cliff: Command): void {
  const command = cliff.command("status")
    .description("say whether the proxy is up, and what it has done")
    .addOption(nameOption());
  withSettings(command, "port").option("--json", "print the status as JSON")
    .action(async ({ name, json }: { name?: string; json?: true }) => {
      const { targetsFor } = await import("../live/targets.ts");
      const { statusReport } = await import("../status/report.ts");
      const report = await statusReport(await targetsFor(name, chosenFor(command)));
      console.log(json ? JSON.stringify(report.json, null, 2) : report.text);
      if (!report.up) throw new Exit(1);
    });
}

export function watch(cliff: Command): void {
  const command = cliff.command("watch")
    .description("watch conversations live; q quits")
    .addOption(nameOption());
  withSettings(command, "port").action(async ({ name }: { name?: string }) => {
    const chosen = chosenFor(command);
    const { targetsFor } = await import("../live/targets.ts");
    const { watchLive } = await import("../watch/watch.ts");
    await watchLive(() => targetsFor(name, chosen));
  });
}

interface WebOptions {
  name?: string;
  listen?: number;
  open: boolean;
}

export function web(cliff: Command): void {
  const command = cliff.command("web")
    .description("open a live page: conversations, what the model has, and money")
    .option("--no-open", "print the address, and open no browser")
    .option("--listen <port>", "the page's own port (default: any)", parsedAs(port, "--listen"))
    .addOption(nameOption());
  withSettings(command, "port", "store")
    .addHelpText("after", examples("cliff web", "cliff web --no-open --listen 8300"))
    .action(async ({ name, listen = 0, open }: WebOptions) => {
      const chosen = chosenFor(command);
      const { targetsFor } = await import("../live/targets.ts");
      const { storePath } = await import("../../core/store/database.ts");
      const { Sources } = await import("../web/sources.ts");
      const { runWeb } = await import("../web/command.ts");
      const findTargets = () => targetsFor(name, chosen);
      // A name that means nothing is reported here, not on the page.
      await findTargets();
      await runWeb(new Sources(findTargets, storePath(chosen.store)), listen, open);
    });
}

export function stats(cliff: Command): void {
  const command = cliff.command("stats")
    .description("show what you have spent and saved, from the usage that providers reported")
    .option(
      "--since <when>",
      "a date such as 2026-01-31, or 7d for the last seven days with today",
      parsedAs(day, "--since"),
    )
    .option("--json", "print the figures as JSON");
  withSettings(command, "store")
    .addHelpText("after", examples("cliff stats --since 7d"))
    .action(async ({ since = "", json }: { since?: string; json?: true }) => {
      const { readLedger } = await import("../../core/store/ledger.ts");
      const { storePath } = await import("../../core/store/database.ts");
      const { statsAsJson, statsAsText } = await import("../stats/report.ts");
      const rows = await readLedger(storePath(chosenFor(command).store), since);
      console.log(
        json
          ? JSON.stringify(await statsAsJson(rows, since), null, 2)
          : await statsAsText(rows, since),
      );
    });
}

export function statusline(cliff: Command): void {
  const command = cliff.command("statusline")
    .description("print one line about a conversation, for an agent's status line")
    .addOption(
      new Option("--port <number>", "ask only the proxy on this port")
        .argParser(parsedAs(port, "--port")),
    )
    .addHelpText(
      "after",
      "\nJSON with a session_id on standard input chooses the conversation.\n" +
        examples("cliff statusline", `echo '{"session_id": "…"}' | cliff statusline`),
    );
  command.action(async ({ port }: { port?: number }) => {
    const { statusLine } = await import("../statusline/statusline.ts");
    // With a port, nothing that finds services or reads settings has to be loaded.
    const targets = port === undefined
      ? await (await import("../live/targets.ts")).targetsFor(undefined, chosenFor(command))
      : [{ label: "cliff", origin: `http://127.0.0.1:${port}` }];
    const line = await statusLine(targets);
    if (line) console.log(line);
  });
}
