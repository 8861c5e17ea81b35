import { chosenIn, type Doubt, type Layer, sourceIn } from "./layers.ts";

/** No system prompt fits below this, and no model's window reaches above that. */
const [FEWEST_TOKENS, MOST_TOKENS] = [1000, 20_000_000];

/** The values that were refused, and the doubtful ones among those in force. */
export function doubtsAbout(layers: readonly Layer[]): Doubt[] {
  const { threshold, models = [] } = chosenIn(layers);
  return [
    ...layers.flatMap(({ refusal }) => refusal ?? []),
    ...doubtAbout("threshold", threshold, sourceIn(layers, "threshold")),
    ...models.flatMap(({ pattern, values }) => [
      ...doubtAbout("threshold", values.threshold, `models."${pattern}"`),
      ...doubtAbout("window", values.window, `models."${pattern}"`),
    ]),
  ];
}

function doubtAbout(name: string, tokens: unknown, source: string | undefined): Doubt[] {
  if (typeof tokens !== "number") return [];
  const subject = `a ${name} of ${tokens} tokens (${source})`;
  if (tokens < FEWEST_TOKENS) {
    return [{ text: `${subject} is less than any request`, cure: `did you mean ${tokens}k?` }];
  }
  if (tokens <= MOST_TOKENS) return [];
  return [{ text: `${subject} is more than any model takes`, cure: "write it as 128k or 1m" }];
}
