// Runs the Rust off the page's own thread. Its first message is the module, and the rest are jobs.

import { about, answer, initSync, measure, survey } from "../wasm/calculator.js";
import type { Fields } from "./answers.js";

export type Job =
  | { kind: "about" }
  | { kind: "answer"; question: string; fields: Fields }
  | { kind: "survey"; fields: Fields; file: File }
  | { kind: "measure"; fields: Fields; variant: string; file: File | undefined };

export interface Done {
  json: string;
  saved?: Blob;
}

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Each read of a file is slow to start, so they are larger than the pieces that are asked for. */
const READ_BYTES = 4 << 20;

function sourceOf(file: File) {
  let [position, ready] = [0, new Uint8Array(0)];
  const fill = (piece: Uint8Array) => {
    if (ready.length === 0) {
      const next = file.slice(position, position + READ_BYTES);
      ready = new Uint8Array(new FileReaderSync().readAsArrayBuffer(next));
      position += ready.length;
    }
    const count = Math.min(piece.length, ready.length);
    piece.set(ready.subarray(0, count));
    ready = ready.subarray(count);
    return count;
  };
  return { fill };
}

function run(job: Job): Done {
  if (job.kind === "about") return { json: about() };
  if (job.kind === "answer") return { json: answer(job.question, JSON.stringify(job.fields)) };
  const fields = JSON.stringify({ ...job.fields, file: job.file?.name.toWellFormed() });
  if (job.kind === "survey") return { json: survey(fields, sourceOf(job.file)) };
  const built = measure(fields, job.variant, job.file && sourceOf(job.file));
  const { reply, bytes } = built;
  built.free();
  return { json: reply, saved: bytes && new Blob([bytes as Uint8Array<ArrayBuffer>]) };
}

onmessage = ({ data: module }: MessageEvent<WebAssembly.Module>) => {
  initSync({ module });
  onmessage = ({ data }: MessageEvent<Job>) => postMessage(run(data));
};
