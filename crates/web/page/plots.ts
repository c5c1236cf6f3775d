// The three charts, as data.

import type { Curve, Curves, Measured, Series, Variant } from "./answers.js";
import type { Plot, Trace } from "./chart.js";
import { colourOf, themed } from "./theme.js";

export function intervalOf({ fpr, low, high }: Measured): string {
  return fpr.value === 0 ? `under ${high.text}` : `${fpr.text} (${low.text} to ${high.text})`;
}

export function plots(
  { series, request, bound }: Curves,
  measured: Measured[],
  variantOf: (name: string) => Variant,
  isDark: boolean,
): Plot[] {
  const rates = [
    ...series.flatMap((it) => it.byMemory.map(([, fpr]) => fpr)),
    ...measured.map((it) => it.low.value || it.high.value / 2),
  ];
  const ownLowest = Math.min(...series.map((it) => it.own.fpr.value));
  const floor = Math.min(ownLowest / 2, Math.max(ownLowest / 300, Math.min(...rates)));
  const lowest = Number(`1e${Math.floor(Math.log10(Math.min(floor, 0.01)))}`);

  const traces = (
    curveOf: (it: Series) => Curve,
    xOf: (it: Series, built?: Measured) => number | null,
  ) =>
    series.flatMap((it): Trace[] => {
      const [label, points, x] = [it.own.variant, curveOf(it), xOf(it)];
      if (x === null || points.length === 0) return [];
      const variant = variantOf(label);
      const colour = colourOf(variant, isDark);
      const interval = (built: Measured): Trace => ({
        label: `${label}, measured`,
        role: "measured",
        colour: themed("ink"),
        note: intervalOf(built),
        points: [built.high.value, built.fpr.value, Math.max(built.low.value, lowest)]
          .filter((fpr) => fpr > 0)
          .map((fpr) => [xOf(it, built) ?? x, fpr]),
      });
      return [
        { label, role: "theory", points, colour, shape: variant.shape },
        { label: `${label}, your point`, role: "own", points: [[x, it.own.fpr.value]], colour },
        ...measured.filter((built) => built.variant === label).map(interval),
      ];
    });
  const ordered = (all: Trace[]) => [
    ...all.filter((it) => it.role === "theory"),
    ...all.filter((it) => it.role !== "theory"),
  ];
  const widest = (all: Trace[]) =>
    Math.max(
      1,
      ...all.flatMap((it) => it.points.filter(([, fpr]) => fpr >= lowest).map(([x]) => x)),
    );

  const memory = ordered(
    traces(
      (it) => it.byMemory,
      (it, built) => (built ?? it.own).bitsPerKey.value,
    ),
  );
  const load = ordered(
    traces(
      (it) => it.byLoad,
      () => 1,
    ),
  );
  const probes = ordered(
    traces(
      (it) => it.byProbes,
      (it) => it.k,
    ),
  );
  const guide: Trace = {
    label: "bound, log2(1/f) bits",
    role: "guide",
    points: bound,
    colour: themed("quiet"),
  };
  const number = (x: number) => String(Number(x.toFixed(2)));
  return [
    {
      name: "rate-by-memory",
      title: "More memory buys a lower rate",
      x: { title: "bits a key", max: Math.ceil(1.03 * widest(memory)), format: number },
      request,
      lowest,
      traces: [...memory, guide],
    },
    {
      name: "rate-by-load",
      title: "The rate as a filter fills",
      x: { title: "share of its capacity", max: 2, format: (x) => `${Math.round(100 * x)}%` },
      request,
      lowest,
      traces: load,
    },
    {
      name: "rate-by-k",
      title: "In a fixed memory, one k is best",
      x: { title: "probes, k", max: widest(probes) + 1, format: number, isWhole: true },
      request,
      lowest,
      traces: probes,
    },
  ];
}
