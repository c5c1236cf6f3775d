import { useMemo, useRef, useState } from "preact/hooks";

import type { Curves } from "./answers.js";
import { useBuilding, type Built } from "./building.js";
import { RateChart } from "./chart.js";
import { FaultContext, useAnswer, usePage, useVariants } from "./context.js";
import { FaultOf, labelOf, Select, Text, Tick, Ticks } from "./fields.js";
import { Answer, download, Name, Reasons } from "./parts.js";
import { intervalOf, plots } from "./plots.js";
import { Request } from "./request.js";
import { useDark } from "./theme.js";

const KEY_TYPES = ["text", "int", "hex", "uuid", "ip", "bytes"];

export function See() {
  const { about } = usePage();
  const asked = useAnswer<Curves>("see");
  const [file, setFile] = useState<File>();
  const { progress, build, stop } = useBuilding(file);
  const curves = asked.reply?.answer;
  const rows = curves?.series.map((it) => it.own);
  const start = () => void build(rows?.map((row) => row.variant) ?? []);
  const others = progress.faults.filter((fault) => ["", "build"].includes(fault.field));
  return (
    <FaultContext.Provider value={[...(asked.reply?.faults ?? []), ...progress.faults]}>
      <p class="lead">See how the rate moves around your point, and check it on real filters.</p>
      <div class="panel">
        <Request rows={rows} />
        <Ticks
          name="variants"
          options={about.variants.map(({ name }) => [name, <Name variant={name} />])}
        />
      </div>
      <Answer asked={asked}>{(curves) => <Charts curves={curves} built={progress.built} />}</Answer>
      <h2>Measure it</h2>
      <div class="panel">
        <KeyFile file={file} onChange={setFile} />
        <p class="options">
          <button
            type="button"
            id="build"
            class="primary"
            disabled={!curves}
            onClick={progress.doing ? stop : start}
          >
            {progress.doing
              ? "Stop"
              : `Build from ${file ? "the file" : "made-up keys"}, and measure`}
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
      {curves && progress.built.length > 0 && (
        <Measurements curves={curves} built={progress.built} />
      )}
    </FaultContext.Provider>
  );
}

function KeyFile({ file, onChange }: { file: File | undefined; onChange: (file?: File) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const forget = () => {
    if (input.current) input.current.value = "";
    onChange();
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
            onChange={({ currentTarget }) => onChange(currentTarget.files?.[0])}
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

interface Props {
  curves: Curves;
  built: Built[];
}

function Charts({ curves, built }: Props) {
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

function Measurements({ curves, built }: Props) {
  const row = (it: Built) => {
    const own = curves.series.find((series) => series.own.variant === it.variant)?.own;
    const { saved } = it;
    return (
      own && (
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
          <td class="number">{own.fpr.text}</td>
          <td class="number roomy">{it.implied.text}</td>
          <td class="number found wraps">{intervalOf(it)}</td>
          <td class="number roomy">{it.probes.text}</td>
        </tr>
      )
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
        own contents imply a rate that may differ if it is small. Repeated keys take room in a
        variant that removes, counts or forgets.
      </p>
    </>
  );
}
