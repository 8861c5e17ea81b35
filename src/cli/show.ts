import type { Command } from "commander";
import { count } from "../settings/values.ts";
import { chosenFor, examples, nameOption, parsedAs, withSettings } from "./options.ts";

/** A command that acts on one conversation of a running proxy. */
function onAConversation(cliff: Command, name: string, description: string): Command {
  const command = cliff.command(name).description(description)
    .argument("[id]", "the start of its id, as `watch` shows it (default: this folder's newest)")
    .addOption(nameOption());
  return withSettings(command, "port");
}

async function conversationFor(command: Command, id: string | undefined) {
  const { targetsFor } = await import("../running/targets.ts");
  const { conversationMeant } = await import("../running/conversations.ts");
  return await conversationMeant(await targetsFor(command.opts().name, chosenFor(command)), id);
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
      const conversation = await conversationFor(command, id);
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
  command.action(async (id: string | undefined) => {
    const { steered } = await import("../show/show.ts");
    console.log(await steered(await conversationFor(command, id), "cut"));
  });
}

export function hold(cliff: Command): void {
  const command = onAConversation(
    cliff,
    "hold",
    "make no cliff, unless the provider refuses the size",
  )
    .option("--release", "let cliffs come again");
  command.action(async (id: string | undefined, { release }: { release?: true }) => {
    const { steered } = await import("../show/show.ts");
    console.log(await steered(await conversationFor(command, id), release ? "release" : "hold"));
  });
}
