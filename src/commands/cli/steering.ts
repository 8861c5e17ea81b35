import type { Command } from "commander";
import type { Order } from "../../core/engine/orders.ts";
import { count } from "../../core/settings/values.ts";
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

export function show(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "show",
    "show what the model has now, and what was dropped",
  )
    .option("--dropped <n>", "print one dropped item whole", parsedAs(count(1), "--dropped"))
    .option("--json", "print it as JSON")
    .addHelpText("after", examples("cliff show", "cliff show 3f9a --dropped 12"));
  command.action(
    async (
      id: string | undefined,
      { dropped, json = false }: { dropped?: number; json?: boolean },
    ) => {
      const { conversationMeant } = await import("../live/meant.ts");
      const conversation = await conversationMeant(await targetsOf(command), id);
      const { shown, shownItem } = await import("../show/show.ts");
      console.log(
        await (dropped ? shownItem(conversation, dropped, json) : shown(conversation, json)),
      );
    },
  );
}

export function cut(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "cut",
    "make the next request a cliff, as at the end of a task",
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
  const command = onAConversation(cliff, "undo", "take back the last cliff, and hold")
    .option("--all", "take back every cliff")
    .addHelpText("after", examples("cliff undo", "cliff undo 3f9a --all"));
  command.action((id: string | undefined, { all }: { all?: true }) =>
    giveOrder(command, id, all ? "undo all" : "undo")
  );
}
