// Draws each `data-chart` with uPlot.

import uPlot from "uplot";

/** @import { Costs, SawTooth } from "../chart_data.ts" */
/** @typedef {{ data: uPlot.AlignedData, options: Partial<uPlot.Options>, series: uPlot.Series[], tell: (at: number) => string }} Drawing */

const FONT = "system-ui, sans-serif";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const brief = (tokens = 0) => compact.format(tokens).replace("K", "k");

/** @type {Map<HTMLElement, { plot: uPlot, version: string }>} */
const drawn = new Map();
const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.addEventListener("change", drawCharts);
new ResizeObserver(drawCharts).observe(document.body);

/** Draws the charts whose data, size or colours have changed, and frees those that are gone. */
export function drawCharts() {
  /** @param {HTMLElement} box */
  const versionOf = (box) => `${box.clientWidth} ${darkness.matches} ${box.dataset.chart}`;
  for (const [box, { plot, version }] of drawn) {
    if (box.isConnected && version === versionOf(box)) continue;
    plot.destroy();
    drawn.delete(box);
  }
  for (const box of document.querySelectorAll("[data-chart]")) {
    if (!(box instanceof HTMLElement) || drawn.has(box)) continue;
    drawn.set(box, { plot: draw(box), version: versionOf(box) });
  }
}

/** @param {HTMLElement} box */
function draw(box) {
  /** @type {SawTooth | Costs} */
  const chart = JSON.parse(box.dataset.chart ?? "");
  const { data, options, series, tell } = chart.kind === "costs" ? costs(chart) : sawTooth(chart);
  const readout = Object.assign(document.createElement("div"), { className: "readout" });
  /** @param {uPlot} plot */
  const setCursor = ({ cursor: { idx } }) => {
    readout.textContent = typeof idx === "number" ? tell(idx) : "";
  };
  const plot = new uPlot(
    {
      ...options,
      width: box.clientWidth,
      height: box.clientHeight,
      padding: [16, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      series: [{}, ...series.map((it) => ({ ...it, points: { show: false } }))],
      hooks: { ...options.hooks, setCursor: [setCursor] },
    },
    data,
    box,
  );
  plot.over.append(readout);
  return plot;
}

/**
 * A canvas cannot read a CSS variable, so an element resolves it.
 * @param {string} name
 */
function colour(name) {
  const probe = document.head.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** @param {string} name */
const tint = (name) => colour(name).replace(")", ", 0.3)");

/**
 * @param {(value: number) => string} across
 * @param {(value: number) => string} up
 * @returns {uPlot.Axis[]}
 */
function axes(across, up) {
  const both = { stroke: colour("quiet"), font: `11px ${FONT}`, ticks: { show: false } };
  const incrs = [1, 2, 5, 10, 20, 50, 100, 200, 500];
  return [
    { ...both, size: 24, incrs, grid: { show: false }, values: (_, all) => all.map(across) },
    {
      ...both,
      size: 52,
      grid: { stroke: colour("rule"), width: 1 },
      values: (_, all) => all.map(up),
    },
  ];
}

/**
 * @param {SawTooth} chart
 * @returns {Drawing}
 */
function sawTooth(chart) {
  const { first, isShadow, sent, uncut, limit, cliffs, misses } = chart;
  // A history many times the limit runs off the top, or it would flatten the teeth.
  // In shadow mode that history is what was really sent, so all of it is shown.
  const ceiling = Math.max(1, ...sent, ...limit);
  const highest = Math.max(ceiling, ...uncut);
  const top = 1.08 * (isShadow ? highest : Math.min(2.3 * ceiling, highest));
  return {
    data: [sent.map((_, at) => first + at), uncut, sent, limit],
    series: [
      { stroke: colour("without"), fill: tint("without"), width: 1.5 },
      { stroke: colour("accent"), fill: tint("accent"), width: 2 },
      { stroke: colour("quiet"), dash: [5, 5] },
    ],
    options: {
      scales: {
        x: { time: false, range: [first, first + Math.max(9, sent.length - 1)] },
        y: { range: [0, top] },
      },
      axes: axes(String, brief),
      hooks: { draw: [(plot) => drawMarks(plot, chart)] },
    },
    tell: (at) =>
      [
        `request ${first + at}: ${brief(sent[at])} ${isShadow ? "would be sent" : "sent"} of ${
          brief(uncut[at])
        }`,
        cliffs[at] && `${isShadow ? "would-be cliff" : "cliff"}: ${cliffs[at]}`,
        misses[at] && `cache miss: ${misses[at]}`,
      ].filter(Boolean).join(" · "),
  };
}

/**
 * A line for each cliff, with its reason where there is room, and a dot for each cache miss.
 * @param {uPlot} plot
 * @param {SawTooth} chart
 */
function drawMarks(plot, { first, cliffs, misses }) {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  const xOf = (at = 0) => plot.valToPos(first + at, "x", true);
  ctx.save();
  Object.assign(ctx, {
    font: `${11 * pixel}px ${FONT}`,
    textAlign: "left",
    textBaseline: "bottom",
  });
  ctx.fillStyle = colour("cliff");
  let freeFrom = 0;
  for (const [at, reason] of cliffs.entries()) {
    if (!reason) continue;
    ctx.fillRect(xOf(at), bbox.top, pixel, bbox.height);
    const { width } = ctx.measureText(reason);
    const left = Math.min(xOf(at) - width / 2, ctx.canvas.width - width);
    if (left < freeFrom) continue;
    ctx.fillText(reason, left, bbox.top - 2 * pixel);
    freeFrom = left + width + 6 * pixel;
  }
  ctx.fillStyle = colour("warn");
  for (const [at, cause] of misses.entries()) {
    if (!cause) continue;
    ctx.beginPath();
    ctx.arc(xOf(at), bbox.top + bbox.height, 3.5 * pixel, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.restore();
}

/**
 * @param {Costs} chart
 * @returns {Drawing}
 */
function costs({ days, withCliff, without }) {
  /** @type {(name: string, align: -1 | 1) => uPlot.Series} */
  const bars = (name, align) => ({
    fill: colour(name),
    width: 0,
    paths: uPlot.paths.bars?.({ size: [0.38, 40], align }),
  });
  const top = 1.05 * Math.max(0.05, ...[...withCliff, ...without].map((amount) => amount ?? 0));
  return {
    data: [days.map((_, at) => at), without, withCliff],
    series: [bars("without", -1), bars("accent", 1)],
    options: {
      scales: { x: { time: false, range: [-0.5, days.length - 0.5] }, y: { range: [0, top] } },
      axes: axes(
        (at) => days[at]?.slice(5) ?? "",
        (amount) => money.format(amount).replace(".00", ""),
      ),
    },
    tell: (at) =>
      withCliff[at] === null
        ? `${days[at]}: no known cost`
        : `${days[at]}: ${money.format(withCliff[at] ?? 0)} with cliff, ${
          money.format(without[at] ?? 0)
        } without`,
  };
}
