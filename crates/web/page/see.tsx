import { useMemo, useRef } from "preact/hooks";

import type { Curves } from "./answers.js";
import { useBuilding, type Built } from "./building.js";
import { RateChart } from "./chart.js";
import { FaultContext, useAnswer, usePage, useVariants } from "./context.js";
import { FaultOf, labelOf, Select, Text, Tick, Ticks } from "./fields.js";
import { Answer, download, Name, Reasons } from "./parts.js";
import { intervalOf, plots } from "./plots.js";
import { Request } from "./request.js";
import { useDark } from "./theme.js";

const KEY_TYPES = [
  "text",
  "caseless",
  "int",
  "decimal",
  "date",
  "timestamp",
  "hex",
  "uuid",
  "ip",
  "bytes",
];

export function See() {
  const { about, fields, file } = usePage();
  const asked = useAnswer<Curves>("see");
  const { progress, build, stop } = useBuilding();
  const curves = asked.reply?.answer;
  const rows = curves?.series.map((it) => it.own);
  const ticked = about.variants
    .map((it) => it.name)
    .filter((it) => fields.variants?.split(",").includes(it));
  const start = () => void build(ticked);
  const others = progress.faults.filter((fault) => ["", "build"].includes(fault.field));
  return (
    <FaultContext.Provider value={[...(asked.reply?.faults ?? []), ...progress.faults]}>
      <p class="lead">See how the rate moves around your point, and check it on real filters.</p>
      <div class="panel">
        <Request rows={rows} skipped={curves?.skipped} />
        <Ticks
          name="variants"
          options={about.variants.map(({ name }) => [name, <Name variant={name} />])}
        />
      </div>
      <Answer asked={asked}>{(curves) => <Charts curves={curves} built={progress.built} />}</Answer>
      <h2>Measure it</h2>
      <div class="panel">
        <KeyFile />
        <p class="options">
          <button
            type="button"
            id="build"
            class="primary"
            disabled={file ? ticked.length === 0 : !curves}
            onClick={progress.doing ? stop : start}
          >
            {progress.doing ? "Stop" : `Build from ${file?.name ?? "made-up keys"}, and measure`}
          </button>
          <span role="status">{progress.doing}</span>
        </p>
        <div class="fault" id="build-fault" aria-live="polite">
          {[...new Set(others.map((fault) => fault.message))].map((message) => (
            <p>{message}</p>
          ))}
        </div>
        {progress.read && <p id="read">{progress.read}</p>}
      </div>
      {progress.built.length > 0 && <Measurements built={progress.built} />}
    </FaultContext.Provider>
  );
}

function KeyFile() {
  const { file, setFile } = usePage();
  const input = useRef<HTMLInputElement>(null);
  const forget = () => {
    if (input.current) input.current.value = "";
    setFile();
  };
  return (
    <>
      <div class="field">
        <label for="file">{labelOf("file")}, if you like</label>
        <p class="options">
          <input
            ref={input}
            id="file"
            type="file"
            aria-describedby="file-fault file-hint"
            onChange={({ currentTarget }) => setFile(currentTarget.files?.[0])}
          />
          {file && (
            <button type="button" onClick={forget}>
              Use made-up keys
            </button>
          )}
        </p>
        <FaultOf name="file" />
        <p class="hint" id="file-hint">
          Lines, CSV or JSON lines, plain or gzipped. The file never leaves this page.
        </p>
      </div>
      {file && (
        <>
          <div class="fields">
            <Text name="column" placeholder="none" />
            <Select name="key-type" options={KEY_TYPES.map((it) => [it, it])} />
            <Text name="encoding" placeholder="utf-8" />
          </div>
          <Tick name="whole-line" />
        </>
      )}
    </>
  );
}

function Charts({ curves, built }: { curves: Curves; built: Built[] }) {
  const [variantOf, isDark] = [useVariants(), useDark()];
  const all = useMemo(() => plots(curves, built, variantOf, isDark), [curves, built, isDark]);
  return (
    <>
      <div class="charts">
        {all
          .filter((plot) => plot.traces.length > 0)
          .map((plot) => (
            <RateChart key={plot.name} plot={plot} />
          ))}
      </div>
      <p class="quiet">
        Lines are theory. Only a variant that takes inserts has a curve of load, which ends where
        its table is full. Only one that has a k has a curve of that.
      </p>
      <Reasons reasons={curves.skipped} />
    </>
  );
}

function Measurements({ built }: { built: Built[] }) {
  const row = (it: Built) => {
    const { saved } = it;
    return (
      <tr>
        <th scope="row">
          <Name variant={it.variant} />{" "}
          {saved && (
            <button
              type="button"
              class="inline"
              aria-label={`Save the ${it.variant} filter`}
              onClick={() => download(saved, `${it.variant}.bloom`)}
            >
              Save
            </button>
          )}
        </th>
        <td class="number roomy">{it.bitsPerKey.text}</td>
        <td class="number">{it.predicted?.text ?? "none"}</td>
        <td class="number roomy">{it.implied.text}</td>
        <td class="number found wraps">{intervalOf(it)}</td>
        <td class="number roomy">{it.probes.text}</td>
      </tr>
    );
  };
  return (
    <>
      <table id="measured">
        <thead>
          <tr>
            <th>Variant</th>
            <th class="number roomy">Bits a key</th>
            <th class="number">Predicted</th>
            <th class="number roomy">Implied</th>
            <th class="number wraps">Measured (95% interval)</th>
            <th class="number roomy">Strangers tried</th>
          </tr>
        </thead>
        <tbody>{built.map(row)}</tbody>
      </table>
      <p class="quiet">
        The prediction is a mean over all filters of a design. The interval is for this one, whose
        own contents imply a rate that may differ if it is small. Where a file's repeated keys take
        room, as in a window or a cuckoo filter, there is no prediction.
      </p>
    </>
  );
}
