// Targets, and the table of results. A row is { work, unit, relay, cliff, target }, and may also
// have a `shape`, the figures of `direct` and `nginx`, and a `p99`.

const figure = (value) => value.toFixed(Math.abs(value) < 1 ? 2 : Math.abs(value) < 20 ? 1 : 0);

const signed = (figures) => `${figures}`.startsWith("-") ? figures : `+ ${figures}`;
const ratio = ({ cliff, relay }) => cliff / relay;

/** Each kind of target: what it measures of a row, and how that is written. */
const target = (limit, measure, write, words = write(limit)) => ({
  words,
  measure,
  write,
  isMet: (row) => measure(row) <= limit,
});
export const atMost = (limit) => target(limit, ({ cliff }) => cliff, String);
export const timesRelay = (limit) => target(limit, ratio, (it) => `${it}×`);
export const overRelay = (limit) => target(limit, (it) => it.cliff - it.relay, signed);
export const shareOfRelay = (least) => ({
  ...timesRelay(least),
  words: `${least}× or more`,
  isMet: (row) => ratio(row) >= least,
});

/** All the figures of one row, for watching a run. */
export function inFull({ work, shape, unit, p99, target: _, ...routes }) {
  const figures = Object.entries(routes).map(([route, value]) =>
    `${route} ${figure(value)}${p99 ? ` (p99 ${figure(p99[route])})` : ""}`
  );
  return `${work}${shape ? `, ${shape}` : ""} (${unit}): ${figures.join(", ")}`;
}

function range(values) {
  const ends = new Set([Math.min(...values), Math.max(...values)].map(figure));
  return [...ends].join(" to ");
}

/** Rows for the same work become one, which meets its target only if they all do. */
export function markdown(rows, isJudged) {
  const byWork = Map.groupBy(rows.filter((row) => row.target), ({ work }) => work);
  const lines = [...byWork.values()].map((alike) => {
    const [{ work, unit, relay, target }] = alike;
    const ofRelay = (text) => relay === undefined ? "" : text;
    const verdict = alike.every(target.isMet) ? "met" : "**missed**";
    return [
      `${work} (${unit})`,
      ofRelay(range(alike.map((row) => row.relay))),
      range(alike.map((row) => row.cliff)),
      ofRelay(target.write(range(alike.map(target.measure)))),
      target.words,
      isJudged ? verdict : "",
    ];
  });
  const heading = ["Work", "Relay", "cliff", "Against the relay", "Target", "Result"];
  const alignment = ["---", "--:", "--:", "--:", "--:", "---"];
  return [heading, alignment, ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
