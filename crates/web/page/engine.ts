// The page's side of its workers.

import type { About, Fields, Reply } from "./answers.js";
import type { Done, Job } from "./worker.js";

declare const WORKER: string;

/** A question that has been overtaken gets this long to finish, since a new worker starts cold. */
const PATIENCE_MS = 40;

let module: WebAssembly.Module;
const script = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));

/** A worker, which takes one job at a time. */
export class Engine {
  #worker: Worker | undefined;

  run(job: Job): Promise<Done> {
    if (!this.#worker) {
      this.#worker = new Worker(script);
      this.#worker.postMessage(module);
    }
    const worker = this.#worker;
    worker.postMessage(job);
    return new Promise((resolve) => {
      worker.onmessage = ({ data }: MessageEvent<Done>) => resolve(data);
      worker.onerror = (error) => {
        error.preventDefault();
        this.stop();
        const message = `the calculation failed, perhaps for lack of memory (${error.message})`;
        resolve({ json: JSON.stringify({ faults: [{ field: "", message }] }) });
      };
    });
  }

  /** Drops any job that is running, which is then never answered. */
  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}

export function parsed<T>(done: Done): Reply<T> {
  return JSON.parse(done.json) as Reply<T>;
}

const answering = new Engine();
let running: Promise<Done> | undefined;
let latest: object | undefined;

/** The reply, or nothing if a later question has overtaken this one. */
export async function ask<T>(question: string, fields: Fields): Promise<Reply<T> | undefined> {
  const ticket = (latest = {});
  if (running) {
    await Promise.race([running, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    if (latest !== ticket) return undefined;
    if (running !== undefined) answering.stop();
  }
  running = answering
    .run({ kind: "answer", question, fields })
    .finally(() => (running = undefined));
  const done = await running;
  return latest === ticket ? parsed(done) : undefined;
}

/** Compiles the module that the page carries. */
export async function start(): Promise<About> {
  const text = atob(document.getElementById("module")?.textContent ?? "");
  const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  module = await WebAssembly.compile(await new Response(unpacked).arrayBuffer());
  const about = JSON.parse((await answering.run({ kind: "about" })).json) as About;
  if (!about.variants) throw new Error("its worker did not start");
  return about;
}
