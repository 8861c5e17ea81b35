import { type Command, Option } from "commander";
import { port } from "../../core/settings/values.ts";
import { chosenFor, examples, parsedAs } from "./options.ts";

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
