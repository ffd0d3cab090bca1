import uPlot from "uplot";
import { exponentFor, inUnit, labels, logLabels, numberText, roomForLabels, widthOfLabels, withMargin } from "./axis";

/** `Mark` of `src/view/plot.rs`. */
type Mark = { Rule: { x: number; text: string } } | { Tick: { x: number; colour: number[]; is_low: boolean } };

/** `Figure` of the same. */
interface Figure {
  kind: "Lines" | "Bars" | "LogLog";
  x_label: string;
  y_label: string;
  x: number[];
  series: { label: string; values: (number | null)[]; texts: string[]; is_dashed: boolean }[];
  marks: Mark[];
}

/** The powers of ten that a figure is drawn in. */
interface Units {
  x: number;
  y: number;
}

export interface Plot {
  draw(json: string): void;
  destroy(): void;
}

const HEIGHT = 280;
const TICK_HEIGHT = 10;
// Told apart on both themes, and with any colour vision.
const PALETTE = ["#2f7fd8", "#e0791a", "#14a37f", "#c95fa6", "#8f7be0", "#b89b00", "#4fb3d9", "#8a94a3"];
const GRID = { stroke: "#8892a030", width: 1 };
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

const aroundBars: uPlot.Range.Function = ({ data: [middles] }) => {
  const [first = 0, second] = Array.from(middles);
  const margin = second === undefined ? Math.max(1, Math.abs(first) / 100) : (second - first) / 2;
  return [first - margin, (middles[middles.length - 1] ?? 0) + margin];
};
const roomy: uPlot.Range.Function = (_, low, high) => [low / 1.3, high * 1.3];
const sizes = ({ data: [x], width }: uPlot): number[] => Array.from(x).filter((_, index) => index % Math.ceil((x.length * 110) / width) === 0);
const decades: uPlot.Axis.Filter = (_, ticks) => ticks.map((tick) => (tick.toExponential(0).startsWith("1") ? tick : null));

/** A value between two gaps has no line to show it. */
const lonePoints: uPlot.Series.Points.Filter = ({ data }, series, areAllShown) => {
  const values = Array.from(data[series] ?? []);
  const isGap = (index: number): boolean => (values[index] ?? null) === null;
  return areAllShown ? null : [...values.keys()].filter((index) => !isGap(index) && isGap(index - 1) && isGap(index + 1));
};

function drawMarks(plot: uPlot, marks: Mark[], textColour: string): void {
  const { ctx, bbox } = plot;
  let row = 0;
  ctx.save();
  Object.assign(ctx, { font: `${12 * devicePixelRatio}px system-ui`, textBaseline: "top" });
  for (const mark of marks) {
    if ("Tick" in mark) {
      const { x, colour, is_low } = mark.Tick;
      const height = TICK_HEIGHT * devicePixelRatio;
      ctx.fillStyle = `rgb(${colour.join(" ")})`;
      ctx.fillRect(Math.round(plot.valToPos(x, "x", true) - devicePixelRatio), bbox.top + (is_low ? bbox.height - height : 0), 3 * devicePixelRatio, height);
    } else {
      const x = plot.valToPos(mark.Rule.x, "x", true);
      ctx.fillStyle = textColour;
      ctx.textAlign = x > bbox.left + bbox.width / 2 ? "right" : "left";
      ctx.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
      ctx.fillText(` ${mark.Rule.text} `, x, bbox.top + (4 + 16 * row++) * devicePixelRatio);
    }
  }
  ctx.restore();
}

function axes({ kind, x_label, y_label }: Figure, units: Units, stroke: () => string): uPlot.Axis[] {
  const common = { stroke, grid: GRID, ticks: GRID, labelFont: "12px system-ui", labelSize: 20 };
  const x = { ...common, label: x_label, size: 32, values: labels(units.x), space: roomForLabels(units.x) };
  const y = { ...common, label: y_label, size: widthOfLabels, values: labels(units.y) };
  switch (kind) {
    case "Lines":
      return [{ ...x, incrs: WHOLE_STEPS }, y];
    case "Bars":
      return [x, { ...y, incrs: WHOLE_STEPS }];
    case "LogLog":
      return [
        { ...x, values: logLabels, splits: sizes, filter: (_, ticks) => ticks },
        { ...y, values: logLabels, grid: { ...GRID, filter: decades }, ticks: { show: false } },
      ];
  }
}

const SCALES: Record<Figure["kind"], uPlot.Scales> = {
  Lines: { x: { time: false }, y: { range: withMargin } },
  Bars: { x: { time: false, range: aroundBars }, y: { range: (_, __, high: number | null) => [0, high ?? 1] } },
  LogLog: { x: { time: false, distr: 3, range: roomy }, y: { distr: 3 } },
};

/** `current` gives the figure on show, which may differ from the first in its numbers and its marks. */
function options(current: () => Figure, units: Units, parent: HTMLElement, onZoom: (ends: Float64Array) => void): uPlot.Options {
  const { kind, x_label, series } = current();
  const stroke = (): string => getComputedStyle(parent).color;
  const style = (colour: string): uPlot.Series =>
    kind === "Bars"
      ? { paths: uPlot.paths.bars?.({ size: [0.85, 60] }), fill: colour, width: 0, points: { show: false } }
      : { width: kind === "Lines" ? 1.25 : 2, points: { filter: lonePoints, size: 4, fill: colour } };
  const xText = ({ data: [x] }: uPlot, value: number | null): string =>
    value === null ? "" : numberText(value, kind === "Bars" ? (x[1] ?? NaN) - (x[0] ?? NaN) || 1e-6 : 1, units.x);
  const zoom = (plot: uPlot): void => {
    const { left, width } = plot.select;
    if (width > 0) onZoom(Float64Array.of(plot.posToVal(left, "x"), plot.posToVal(left + width, "x")));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  return {
    width: parent.clientWidth,
    height: HEIGHT,
    padding: [10, 36, 0, 0],
    scales: SCALES[kind],
    axes: axes(current(), units, stroke),
    // The page zooms, since only it has the numbers between the points.
    cursor: { drag: { x: kind === "Lines", y: false, setScale: false } },
    series: [
      { label: x_label, value: xText },
      ...series.map(({ label, is_dashed }, position): uPlot.Series => {
        const colour = PALETTE[position % PALETTE.length] ?? "";
        const value: uPlot.Series.Value = (_, __, ___, index) => (index === null ? "" : (current().series[position]?.texts[index] ?? ""));
        return Object.assign(style(colour), { label, stroke: colour, dash: is_dashed ? [6, 4] : [], value });
      }),
    ],
    hooks: { draw: [(plot) => drawMarks(plot, current().marks, stroke())], setSelect: [zoom] },
  };
}

export function createPlot(parent: HTMLElement, label: string, onZoom: (ends: Float64Array) => void): Plot {
  let plot: uPlot | undefined;
  let figure: Figure;
  let drawnAs = "";
  Object.assign(parent, { role: "img", ariaLabel: label });
  const resizing = new ResizeObserver(() => plot?.setSize({ width: parent.clientWidth, height: HEIGHT }));
  resizing.observe(parent);
  return {
    draw: (json) => {
      figure = JSON.parse(json) as Figure;
      const { kind, x, series } = figure;
      const units = { x: kind === "Bars" ? exponentFor(x) : 0, y: kind === "Lines" ? exponentFor(series.flatMap(({ values }) => values)) : 0 };
      const heights = series.map(({ values }) => values.map((value) => (value === null ? null : inUnit(value, units.y))));
      const data: uPlot.AlignedData = [x.map((value) => inUnit(value, units.x)), ...heights];
      const look = JSON.stringify([kind, figure.x_label, units, series.map((own) => own.label)]);
      if (look === drawnAs) return plot?.setData(data);
      plot?.destroy();
      plot = new uPlot(options(() => figure, units, parent, onZoom), data, parent);
      drawnAs = look;
    },
    destroy: () => {
      resizing.disconnect();
      plot?.destroy();
    },
  };
}
