import start, { Loaded } from "../wasm/package.js";
import { Filter } from "./filter.js";
import { kindOf } from "./keys.js";

/** The contents of a filter file. */
export type Saved = ArrayBuffer | ArrayBufferView | Blob | Response;

export interface Options {
  /** The time for a window by clock, in milliseconds since 1970. The default is `Date.now`. */
  clock?: () => number;
  /** The contents of `bloomlab/bloomlab.wasm`, if a bundle cannot find it. Only the first load uses them. */
  wasm?: Saved | PromiseLike<Saved>;
}

async function bytesOf(saved: Saved): Promise<Uint8Array> {
  if (ArrayBuffer.isView(saved)) {
    return new Uint8Array(saved.buffer, saved.byteOffset, saved.byteLength);
  }
  switch (kindOf(saved)) {
    case "ArrayBuffer":
      return new Uint8Array(saved as ArrayBuffer);
    case "Response":
      if (!(saved as Response).ok) {
        throw new Error(`fetching the filter failed, with status ${(saved as Response).status}`);
      }
    // falls through
    case "Blob":
    case "File":
      return new Uint8Array(await (saved as Blob).arrayBuffer());
  }
  throw new TypeError(
    `load takes a file's contents, not ${kindOf(saved)}; pass fetch(url) or readFile(path)`,
  );
}

let started: Promise<unknown> | undefined;

/** @internal */
export async function loadWith(
  module: () => URL | Promise<Uint8Array>,
  saved: Saved | PromiseLike<Saved>,
  { clock = Date.now, wasm }: Options,
): Promise<Filter> {
  started ??= start({
    module_or_path: wasm ? Promise.resolve(wasm).then(bytesOf) : module(),
  }).catch((cause: unknown) => {
    // A download that failed may work next time.
    started = undefined;
    throw cause;
  });
  const [bytes] = await Promise.all([Promise.resolve(saved).then(bytesOf), started]);
  let done = 0;
  const fill = (piece: Uint8Array) => {
    const next = bytes.subarray(done, done + piece.length);
    piece.set(next);
    done += next.length;
    return next.length;
  };
  return new Filter(new Loaded({ fill }, bytes.length, { now: () => clock() }));
}
