// Builds and probes filters on a worker of their own, one variant after another.

import { useEffect, useMemo, useState } from "preact/hooks";

import type { Fault, Fields, Measured, Survey } from "./answers.js";
import { usePage } from "./context.js";
import { Engine, parsed } from "./engine.js";

export interface Built extends Measured {
  saved: Blob | undefined;
}

export interface Progress {
  built: Built[];
  faults: Fault[];
  /** What is under way, if anything. */
  doing?: string;
  /** What the file held. */
  read?: string;
}

const NOTHING: Progress = { built: [], faults: [] };
const SHAPING = ["find", "n", "fpr", "memory", "column", "whole-line", "key-type", "encoding"];

/** All that a measurement depends on, but for the file. */
function requestOf(fields: Fields): string {
  const parameters = Object.keys(fields).filter((name) => name.includes(".") && fields[name]);
  return JSON.stringify(
    [...SHAPING, ...parameters.sort()].map((name) => [name, fields[name] ?? ""]),
  );
}

export function useBuilding() {
  const { fields, change, file } = usePage();
  const engine = useMemo(() => new Engine(), []);
  const [run, setRun] = useState({ request: "", file, progress: NOTHING });
  const isCurrent = run.request === requestOf(fields) && run.file === file;
  const stop = () => {
    engine.stop();
    setRun((last) => ({ ...last, progress: { ...last.progress, doing: undefined } }));
  };
  useEffect(() => {
    if (!isCurrent && run.progress.doing) stop();
  });
  useEffect(() => () => engine.stop(), []);

  async function build(variants: string[]) {
    let [sized, progress] = [fields, NOTHING];
    const report = (news: Partial<Progress>) => {
      progress = { ...progress, ...news };
      setRun({ request: requestOf(sized), file, progress });
    };
    if (file) {
      report({ doing: `Reading ${file.name}…` });
      const { answer, faults } = parsed<Survey>(await engine.run({ kind: "survey", fields, file }));
      if (faults) return report({ faults, doing: undefined });
      // The curves must be those of the filters that are measured.
      const own = { n: String(answer.keys), find: fields.find === "fpr" ? "fpr" : "memory" };
      sized = { ...fields, ...own };
      change(own);
      report({ read: answer.said });
    }
    for (const variant of variants) {
      report({ doing: `Building and probing ${variant}…` });
      const done = await engine.run({ kind: "measure", fields: sized, variant, file });
      const { answer, faults } = parsed<Measured>(done);
      if (faults) report({ faults: [...progress.faults, ...faults] });
      else report({ built: [...progress.built, { ...answer, saved: done.saved }] });
    }
    // A module's memory never shrinks, so its worker goes.
    stop();
  }

  return { progress: isCurrent ? run.progress : NOTHING, build, stop };
}
