import type { Loaded } from "../wasm/package.js";
import { hasAlike, hasOne, kindOf, type Ids, type Key } from "./keys.js";

/** So many keys cross into the module together, and stay in cache. */
const BATCH = 2048;

/** Why other typed arrays are refused. */
const NOT_IDS: Record<string, string> = {
  Uint8Array: "a Uint8Array is one key; call has",
  Float32Array: "a Float32Array may have lost digits of its ids; use an array of integers",
  Float16Array: "a Float16Array may have lost digits of its ids; use an array of integers",
};

function refusal(cause: unknown, place = ""): unknown {
  const isOfKey = cause instanceof Error && !(cause instanceof WebAssembly.RuntimeError);
  return isOfKey ? new TypeError(place + cause.message) : cause;
}

/** A saved filter. It never denies a key that it holds. */
export class Filter {
  /** Such as `standard` or `ribbon`. */
  readonly variant: string;
  /** The variant with all its parameters. */
  readonly design: string;
  /** The one type of its keys, such as `text` or `int`, or one for each field, as in `text,int`. */
  readonly keyType: string;
  /** The false-positive rate that it was made to keep, if any. */
  readonly fpr: number | undefined;
  /** The number of keys that it keeps that rate for. */
  readonly capacity: number | undefined;
  #loaded: Loaded | undefined;

  /** @internal */
  constructor(loaded: Loaded) {
    this.variant = loaded.variant();
    this.design = loaded.design();
    this.keyType = loaded.key_type();
    this.fpr = loaded.fpr();
    this.capacity = loaded.capacity();
    this.#loaded = loaded;
  }

  #current(): Loaded {
    if (!this.#loaded) throw new Error("this filter has been freed");
    return this.#loaded;
  }

  /**
   * False if the key is certainly absent, and true if it may be present.
   * @throws TypeError if the key is not of the filter's type.
   */
  has(key: Key): boolean {
    const loaded = this.#current();
    try {
      return hasOne(loaded, key);
    } catch (cause) {
      throw refusal(cause);
    }
  }

  /**
   * `has` for each key, as 1 or 0. It is faster than a loop.
   * @throws TypeError, naming the first key that is not of the filter's type.
   */
  hasMany(keys: Ids | (Iterable<Key> & object)): Uint8Array {
    const all = listed(keys);
    const loaded = this.#current();
    const answers = new Uint8Array(all.length);
    for (let start = 0; start < all.length; start += BATCH) {
      const end = start + BATCH;
      const batch = ArrayBuffer.isView(all) ? all.subarray(start, end) : all.slice(start, end);
      answers.set(together(loaded, batch) ?? oneByOne(loaded, batch, start), start);
    }
    return answers;
  }

  /** Gives its memory back now, for later filters, without waiting for garbage collection. */
  free(): void {
    this.#loaded?.free();
    this.#loaded = undefined;
  }
}

function listed(keys: Ids | Iterable<Key>): Ids | readonly Key[] {
  if (Array.isArray(keys)) return keys as Key[];
  const kind = kindOf(keys);
  if (kind === "String") throw new TypeError("a string is one key; call has");
  if (typeof keys?.[Symbol.iterator] !== "function") {
    throw new TypeError(`hasMany takes an array or another iterable of keys, not ${kind}`);
  }
  if (!ArrayBuffer.isView(keys)) return Array.from(keys);
  if (NOT_IDS[kind]) throw new TypeError(NOT_IDS[kind]);
  return keys;
}

function together(loaded: Loaded, batch: Ids | readonly Key[]): Uint8Array | undefined {
  try {
    return hasAlike(loaded, batch);
  } catch {
    // One by one, the same fault comes with its key's place.
    return undefined;
  }
}

function oneByOne(loaded: Loaded, batch: ArrayLike<Key>, start: number): Uint8Array {
  return Uint8Array.from(batch, (key, index) => {
    try {
      return Number(hasOne(loaded, key));
    } catch (cause) {
      throw refusal(cause, `at index ${start + index}: `);
    }
  });
}
