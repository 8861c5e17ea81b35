// `cut`, `hold` and `undo`. Each gives its order, and the text to print.

import { UserError } from "../../base/system/errors.ts";
import { counted, dollars, whole } from "../../base/terminal/format.ts";
import type { Order } from "../../core/engine/orders.ts";
import type { Steered, Undo } from "../../core/monitor/private_answers.ts";
import { askFor, type Located, titleOf } from "../live/asking.ts";
import { type Meant, titleOfRun } from "../live/meant.ts";

const PATHS: Record<Order, string> = {
  "cut": "cut",
  "hold": "hold",
  "release": "release",
  "undo": "undo",
  "undo all": "undo?all=1",
};
const EFFECTS = {
  cut: "Its next request will be a cliff.",
  hold:
    "It is now held: no cliff until `cliff hold --release`, unless the provider refuses the size.",
  release: "Cliffs will come as usual again.",
};

/** Gives an order, and says what it has reached and what it will do. */
export async function steered(meant: Meant, order: Order): Promise<string> {
  const title = "run" in meant ? titleOfRun(meant.run) : titleOf(meant.conversation);
  try {
    if ("conversation" in meant) return `${title}\n${await given(meant.conversation, order)}`;
    const row = await askFor<Steered | null>(meant.run.origin, `/next/${PATHS[order]}`, "POST");
    // Its first request may have come since it was asked.
    if (row) return `${titleOf(row)}\n${effectOf(order, row)}`;
    return `${title} has had no request yet, so this waits for its first.\n${effectOf(order)}`;
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${title}: ${error.message}`) : error;
  }
}

/** Gives a conversation an order, and says what it will do. */
export async function given(conversation: Located, order: Order): Promise<string> {
  const { origin, id } = conversation;
  if (order.startsWith("undo") && !canUndo(conversation)) {
    throw new UserError(
      "its proxy is from before `cliff undo`; use `cliff restart`, or start a new `cliff run`",
    );
  }
  return effectOf(order, await askFor<Steered>(origin, `/${id}/${PATHS[order]}`, "POST"));
}

/** A 0.3 proxy has no such route. */
export function canUndo({ undo_pending }: Located): boolean {
  return undo_pending !== undefined;
}

function effectOf(order: Order, row?: Steered): string {
  if (order !== "undo" && order !== "undo all") return EFFECTS[order];
  return row?.undo ? undoEffect(row.undo, row.subscription) : EFFECTS.hold;
}

function undoEffect({ cliffs, tokens, added_tokens, cost }: Undo, isSubscribed: boolean): string {
  const price = (amount: number) =>
    `about ${dollars(amount)} more${isSubscribed ? " at API prices" : ""}`;
  return [
    `Its next request will take back ${counted(cliffs, "cliff")}.`,
    `That request writes about ${whole(tokens)} tokens to the cache${
      cost ? `, for ${price(cost.once)}` : ""
    }.`,
    `Each later step reads ${whole(added_tokens)} more tokens${
      cost ? `, for ${price(cost.each_step)}` : ""
    }.`,
    EFFECTS.hold,
  ].join("\n");
}
