// Numbers along an axis, with as many digits as tell them apart.
import type uPlot from "uplot";

const DIGIT_WIDTH = 7;

/** uPlot finds no ticks among very large or very small numbers, so it is given them in a unit of this power of ten. */
export function exponentFor(values: (number | null)[]): number {
  const greatest = values.reduce<number>((most, value) => Math.max(most, Math.abs(value ?? 0)), 0);
  return greatest >= 1e15 || (greatest > 0 && greatest < 1e-6) ? Math.floor(Math.log10(greatest)) : 0;
}

/** In two steps, since the smallest units are no doubles. */
export function inUnit(value: number, exponent: number): number {
  const half = Math.trunc(exponent / 2);
  return value / 10 ** half / 10 ** (exponent - half);
}

/** `step` is the distance to its neighbours. */
export function numberText(value: number, step: number, exponent: number): string {
  const decimals = Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(step))));
  const text = value.toLocaleString("en", { maximumFractionDigits: decimals, signDisplay: "negative" });
  return exponent === 0 || value === 0 ? text : `${text}e${exponent}`;
}

export function labels(exponent: number): uPlot.Axis.DynamicValues {
  return (_, ticks, _axis, _space, step) => ticks.map((tick) => numberText(tick, step, exponent));
}

export const logLabels: uPlot.Axis.DynamicValues = (_, ticks) => ticks.map((tick: number | null) => (tick === null ? "" : numberText(tick, Math.min(1, tick), 0)));

/** Of an upright axis. */
export const widthOfLabels: uPlot.Axis.Size = (_, texts: string[] | null) => 18 + DIGIT_WIDTH * Math.max(2, ...(texts ?? []).map((text) => text.length));

/** Between the ticks of a level axis. */
export function roomForLabels(exponent: number): uPlot.Axis.Space {
  return (_, __, low, high) => 30 + DIGIT_WIDTH * Math.max(...[low, high].map((end) => numberText(end, (high - low) / 5, exponent).length));
}

/** With a margin that leaves the extremes in sight, and never so narrow that doubles could not divide it. */
export const withMargin: uPlot.Range.Function = (_, low: number | null, high: number | null) => {
  if (low === null || high === null) return [0, 1];
  const margin = low === high ? Math.abs(low) / 100 || 1 : Math.max((high - low) / 20, Math.abs(high) * 1e-13);
  return [low - margin, high + margin];
};
