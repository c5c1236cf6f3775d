import { useEffect, useMemo, useState } from "preact/hooks";

import type { Fields, Step, Walkthrough } from "./answers.js";
import { FaultContext, useAnswer, usePage } from "./context.js";
import { Engine, parsed } from "./engine.js";
import { Select, Text } from "./fields.js";
import { Answer } from "./parts.js";

const LAYOUTS = ["standard", "partitioned", "counting"];

export function Learn() {
  const asked = useAnswer<Walkthrough>("learn");
  return (
    <FaultContext.Provider value={asked.reply?.faults ?? []}>
      <p class="lead">
        A Bloom filter starts as m cells of 0. Each word's hash picks k of them. Adding the word
        sets those, and asking about it reads them.
      </p>
      <div class="panel">
        <div class="fields">
          <Text name="words" hint="With spaces between" isWide />
          <Text name="ask" />
          <Text name="bits" hint="Up to 64" />
          <Text name="k" hint="Up to 16" />
          <Select name="layout" options={LAYOUTS.map((it) => [it, it])} />
        </div>
        <Search isReady={asked.reply?.answer !== undefined} />
      </div>
      <Answer asked={asked}>{(walkthrough) => <Steps walkthrough={walkthrough} />}</Answer>
    </FaultContext.Provider>
  );
}

function Search({ isReady }: { isReady: boolean }) {
  const { fields, change } = usePage();
  const engine = useMemo(() => new Engine(), []);
  const [last, setLast] = useState<{ fields: Fields; said: string }>();
  useEffect(() => () => engine.stop(), [fields]);
  const search = async () => {
    setLast({ fields, said: "Trying key1, key2 and so on…" });
    const { answer } = parsed<Walkthrough>(
      await engine.run({ kind: "answer", question: "search", fields }),
    );
    setLast({ fields, said: answer?.search ?? "" });
    if (answer?.found) change({ ask: answer.found });
  };
  const isOfThisFilter = ["words", "bits", "k", "layout"].every(
    (it) => last?.fields[it] === fields[it],
  );
  return (
    <p class="options">
      <button type="button" class="primary" disabled={!isReady} onClick={() => void search()}>
        Find a false positive
      </button>
      <span role="status">{isOfThisFilter && last?.said}</span>
    </p>
  );
}

function Steps({ walkthrough }: { walkthrough: Walkthrough }) {
  const { steps, fpr } = walkthrough;
  const last = steps.at(-1);
  return (
    <>
      <h2 aria-live="polite">{last?.caption ?? "The filter is empty. Add a word."}</h2>
      <Cells walkthrough={walkthrough} step={last} />
      <p>
        A word that was never added passes this filter with a chance of <b>{fpr.text}</b>. One that
        was added always does.
      </p>
      {steps.length > 1 && <h3>How it got there</h3>}
      <ol class="steps">
        {steps.slice(0, -1).map((step) => (
          <li>
            {step.caption}
            <Cells walkthrough={walkthrough} step={step} />
          </li>
        ))}
      </ol>
    </>
  );
}

function Cells({ walkthrough: { size, slice }, step }: { walkthrough: Walkthrough; step?: Step }) {
  const cells = step?.cells ?? new Array<number>(size).fill(0);
  const classOf = (value: number, index: number) =>
    [
      value > 0 && "set",
      step?.slots.includes(index) && "probed",
      index > 0 && index % slice === 0 && "sliced",
    ].filter(Boolean);
  return (
    <div class={`cells ${step?.outcome ?? ""}`} role="img" aria-label={`Cells: ${cells.join(" ")}`}>
      {cells.map((value, index) => (
        <span class={classOf(value, index).join(" ")}>
          <b>{value}</b>
          <small>{index}</small>
        </span>
      ))}
    </div>
  );
}
