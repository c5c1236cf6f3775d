// One chart of rates, drawn by Chart.js.

import {
  Chart,
  Legend,
  LinearScale,
  LineElement,
  LogarithmicScale,
  PointElement,
  ScatterController,
  SubTitle,
  Title,
  Tooltip,
  type ChartDataset,
  type ChartOptions,
} from "chart.js";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Curve, Variant } from "./answers.js";
import { download } from "./parts.js";
import { themed, useDark } from "./theme.js";

Chart.register(
  ScatterController,
  LineElement,
  PointElement,
  LinearScale,
  LogarithmicScale,
  Legend,
  Title,
  SubTitle,
  Tooltip,
);

export interface Trace {
  label: string;
  role: "theory" | "guide" | "own" | "measured";
  /** For a measurement: the top of its interval, the rate if there was a hit, and the bottom. */
  points: Curve;
  colour: string;
  shape?: Variant["shape"];
  /** What to show for a point, in place of its rate. */
  note?: string;
}

export interface Plot {
  name: string;
  title: string;
  request: string;
  x: { title: string; max: number; format: (x: number) => string; isWhole?: boolean };
  lowest: number;
  traces: Trace[];
}

const SHAPES = {
  Circle: "circle",
  Square: "rect",
  Triangle: "triangle",
  Diamond: "rectRot",
  Cross: "cross",
} as const;

const digits = (value: number) => Number(value.toPrecision(3));
const rate = (fpr: number) => (fpr < 1e-4 ? digits(fpr).toExponential() : `${digits(100 * fpr)}%`);

function dataset({
  label,
  role,
  points,
  colour,
  shape = "Circle",
}: Trace): ChartDataset<"scatter"> {
  const data = points.map(([x, y]) => ({ x, y }));
  const usual = { label, data, borderColor: colour, backgroundColor: colour, pointHitRadius: 8 };
  switch (role) {
    case "theory":
      return {
        ...usual,
        order: 2,
        showLine: true,
        borderWidth: 2,
        pointStyle: SHAPES[shape],
        pointRadius: 2,
        pointHoverRadius: 5,
      };
    case "guide":
      return {
        ...usual,
        order: 3,
        showLine: true,
        borderWidth: 1.5,
        borderDash: [6, 4],
        pointStyle: "line",
        pointRadius: 0,
      };
    case "own":
      return {
        ...usual,
        order: 1,
        backgroundColor: "transparent",
        borderWidth: 2,
        pointRadius: 8,
        pointHoverRadius: 10,
      };
    case "measured":
      return {
        ...usual,
        order: 0,
        showLine: true,
        borderWidth: 1.5,
        pointStyle: data.map((_, index) => (data.length === 3 && index === 1 ? "circle" : "line")),
        pointRadius: data.map((_, index) => (data.length === 3 && index === 1 ? 3 : 5)),
      };
  }
}

function options({ title, request, x, lowest, traces }: Plot): ChartOptions<"scatter"> {
  const [ink, quiet, rule] = [themed("ink"), themed("quiet"), themed("rule")];
  const axis = (text: string) => ({
    title: { display: true, text, color: quiet },
    grid: { color: rule },
  });
  const decades = Math.round(-Math.log10(lowest));
  const step = Math.ceil(decades / 8);
  const powers = Array.from(
    { length: Math.floor(decades / step) + 1 },
    (_, index) => -index * step,
  );
  const keyOf = (it: Trace) => (it.role === "theory" || it.role === "guide" ? it.label : it.role);
  const keys = traces.map(keyOf);
  const legend = traces.filter((it, index) => keys.indexOf(keyOf(it)) === index);
  return {
    animation: false,
    maintainAspectRatio: false,
    devicePixelRatio: Math.max(2, devicePixelRatio),
    layout: { padding: 8 },
    interaction: { mode: "nearest", intersect: false },
    scales: {
      x: {
        ...axis(x.title),
        min: 0,
        max: x.max,
        ticks: {
          color: quiet,
          maxRotation: 0,
          includeBounds: false,
          precision: x.isWhole ? 0 : undefined,
          callback: (it) => x.format(Number(it)),
        },
      },
      y: {
        ...axis("false-positive rate"),
        type: "logarithmic",
        min: lowest,
        max: 1,
        afterBuildTicks: (scale) =>
          (scale.ticks = powers.toReversed().map((it) => ({ value: Number(`1e${it}`) }))),
        ticks: { color: quiet, callback: (it) => rate(Number(it)) },
      },
    },
    plugins: {
      title: { display: true, text: title, color: ink, font: { size: 14 }, padding: 2 },
      subtitle: {
        display: true,
        text: `Sized for ${request}`,
        color: quiet,
        padding: { bottom: 10 },
      },
      legend: {
        position: "bottom",
        onClick: () => undefined,
        labels: {
          usePointStyle: true,
          boxHeight: 8,
          generateLabels: () =>
            legend.map((it) => ({
              text:
                { own: "your point", measured: "measured, 95% interval" }[it.role as string] ??
                it.label,
              fontColor: ink,
              strokeStyle: it.role === "own" ? ink : it.colour,
              fillStyle: it.role === "own" ? "transparent" : it.colour,
              lineWidth: 2,
              pointStyle: it.role === "guide" ? "line" : SHAPES[it.shape ?? "Circle"],
            })),
        },
      },
      tooltip: {
        callbacks: {
          title: ([item]) => `${x.title}: ${x.format(item?.parsed.x ?? 0)}`,
          label: ({ datasetIndex, dataset, parsed }) =>
            `${dataset.label}: ${traces[datasetIndex]?.note ?? rate(parsed.y ?? 0)}`,
        },
      },
    },
  };
}

/** A saved picture has no page behind it. */
const opaque = {
  id: "opaque",
  beforeDraw({ ctx, width, height }: Chart) {
    ctx.fillStyle = themed("paper");
    ctx.fillRect(0, 0, width, height);
  },
};

export function RateChart({ plot }: { plot: Plot }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<"scatter">>(null);
  const [isListed, setListed] = useState(false);
  const isDark = useDark();
  useLayoutEffect(() => {
    const data = { datasets: plot.traces.map(dataset) };
    if (chart.current) {
      Object.assign(chart.current, { data, options: options(plot) }).update();
    } else if (canvas.current) {
      const config = { type: "scatter" as const, data, options: options(plot), plugins: [opaque] };
      chart.current = new Chart(canvas.current, config);
    }
  }, [plot, isDark]);
  useEffect(() => () => chart.current?.destroy(), []);
  const save = () => canvas.current?.toBlob((png) => png && download(png, `${plot.name}.png`));
  return (
    <figure class="chart" id={plot.name}>
      <div style={{ height: `calc(390px + ${plot.traces.length} * var(--legend-room))` }}>
        <canvas ref={canvas} role="img" aria-label={plot.title} />
      </div>
      <figcaption class="options">
        <button type="button" onClick={save}>
          Save as PNG
        </button>
        <button type="button" aria-expanded={isListed} onClick={() => setListed(!isListed)}>
          Values
        </button>
      </figcaption>
      {isListed && (
        <dl class="values">
          {plot.traces
            .filter((it) => it.role !== "guide")
            .map(({ label, note, points }) => [
              <dt>{label}</dt>,
              <dd>
                {note ?? points.map(([x, y]) => `${plot.x.format(x)}: ${rate(y)}`).join("; ")}
              </dd>,
            ])}
        </dl>
      )}
    </figure>
  );
}
