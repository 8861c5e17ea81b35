import { type Command, Option } from "commander";
import { causeOf, Exit, UsageError, UserError } from "../../base/system/errors.ts";
import type { Order } from "../../core/engine/orders.ts";
import { count } from "../../core/settings/values.ts";
import type { Located } from "../live/asking.ts";
import { chosenFor, examples, nameOption, parsedAs, withSettings } from "./options.ts";

/** A command that acts on one conversation of a running proxy. */
function onAConversation(cliff: Command, name: string, description: string): Command {
  const command = cliff.command(name).description(description)
    .argument("[id]", "the start of its id, as `watch` shows it (default: this project's newest)")
    .addOption(nameOption());
  return withSettings(command, "port");
}

async function targetsOf(command: Command) {
  const { targetsFor } = await import("../live/targets.ts");
  return await targetsFor(command.opts().name, chosenFor(command));
}

async function giveOrder(command: Command, id: string | undefined, order: Order): Promise<void> {
  const { whatIsMeant } = await import("../live/meant.ts");
  const { steered } = await import("../show/steer.ts");
  const meant = await whatIsMeant(await targetsOf(command), id);
  if (meant.warning) console.error(`cliff: warning: ${meant.warning}, if you meant that one`);
  console.log(await steered(meant, order));
}

interface ShowOptions {
  dropped?: number;
  find?: string;
  json?: boolean;
}

export function show(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "show",
    "show what the model has now, and what was dropped",
  )
    .option("--dropped <n>", "print one dropped item whole", parsedAs(count(1), "--dropped"))
    .addOption(
      new Option("--find <text>", "say whether the model still has this text").conflicts("dropped"),
    )
    .option("--json", "print it as JSON")
    .addHelpText(
      "after",
      "\n--find exits 0 if the model has the text, 1 if it has not, and 2 if cliff cannot tell.\n" +
        examples("cliff show", "cliff show 3f9a --dropped 12", "cliff show --find 'port 8443'"),
    );
  command.action(async (id: string | undefined, { dropped, find, json = false }: ShowOptions) => {
    const { conversationMeant } = await import("../live/meant.ts");
    const meant = async () => await conversationMeant(await targetsOf(command), id);
    if (find !== undefined) return await printFound(meant, find, json);
    const { shown, shownItem } = await import("../show/show.ts");
    const conversation = await meant();
    console.log(
      await (dropped ? shownItem(conversation, dropped, json) : shown(conversation, json)),
    );
  });
}

/** Exit code 1 says that the text is gone, so no failure may give it. */
async function printFound(meant: () => Promise<Located>, query: string, json: boolean) {
  if (query === "") throw new UsageError("--find needs some text to look for");
  const { found } = await import("../show/find.ts");
  const { text, code } = await meant().then((it) => found(it, query, json)).catch((error) => {
    throw new UserError(causeOf(error), 2);
  });
  console.log(text);
  if (code !== 0) throw new Exit(code);
}

export function cut(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "cut",
    "ask for a cliff at the next request, as at the end of a task",
  );
  command.action((id: string | undefined) => giveOrder(command, id, "cut"));
}

export function hold(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "hold",
    "make no cliff, unless the provider refuses the size",
  )
    .option("--release", "let cliffs come again");
  command.action((id: string | undefined, { release }: { release?: true }) =>
    giveOrder(command, id, release ? "release" : "hold")
  );
}

export function undo(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "undo",
    "take back the last cliff, and make no more until `hold --release`",
  )
    .option("--all", "take back every cliff")
    .addHelpText("after", examples("cliff undo", "cliff undo 3f9a --all"));
  command.action((id: string | undefined, { all }: { all?: true }) =>
    giveOrder(command, id, all ? "undo all" : "undo")
  );
}
