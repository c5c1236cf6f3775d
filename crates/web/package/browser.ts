import type { Filter } from "./filter.js";
import { loadWith, type Options, type Saved } from "./loading.js";

export type { Ids, Key } from "./keys.js";
export type { Filter, Options, Saved };

/** Loads a filter of any variant, and checks every byte. A damaged file is an error. */
export function load(saved: Saved | PromiseLike<Saved>, options: Options = {}): Promise<Filter> {
  return loadWith(() => new URL("./bloomlab.wasm", import.meta.url), saved, options);
}
