// From JavaScript's keys to the module's calls.

import { module_memory, room_for_text, type Loaded } from "../wasm/package.js";

/** Text, bytes, or an integer id. Ids from 2^53 up must be a `bigint`. */
export type Key = string | Uint8Array | number | bigint;

/** A column of integer ids. */
export type Ids =
  | BigUint64Array
  | BigInt64Array
  | Uint32Array
  | Int32Array
  | Uint16Array
  | Int16Array
  | Float64Array;

const encoder = new TextEncoder();
let scratch = new Uint8Array(0);

function room(bytes: number): Uint8Array {
  if (scratch.length < bytes) scratch = new Uint8Array(bytes);
  return scratch;
}

/** A view of the module's memory. It empties whenever that grows. */
let lone = new Uint8Array(0);

function hasText(filter: Loaded, key: string): boolean {
  if (lone.length <= 3 * key.length) {
    const length = 6 * key.length + 256;
    const start = room_for_text(length);
    lone = new Uint8Array((module_memory() as WebAssembly.Memory).buffer, start, length);
  }
  const { written } = encoder.encodeInto(key, lone);
  // Encoding turns every such half into one and the same character.
  if (written > key.length && !key.isWellFormed()) {
    throw new Error("the key has half of a surrogate pair");
  }
  return filter.has_text(written);
}

/** What a value is, for a message. This works across frames, as `instanceof` does not. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

const isBytes = (value: unknown): value is Uint8Array => kindOf(value) === "Uint8Array";
const isUnsigned = (key: unknown) => typeof key === "bigint" && BigInt.asUintN(64, key) === key;
const isSigned = (key: unknown) => typeof key === "bigint" && BigInt.asIntN(64, key) === key;

/** @internal */
export function hasOne(filter: Loaded, key: Key): boolean {
  switch (typeof key) {
    case "string":
      return hasText(filter, key);
    case "number":
      return filter.has_number(key);
    case "bigint":
      if (isUnsigned(key)) return filter.has_unsigned(key);
      if (isSigned(key)) return filter.has_signed(key);
      throw new Error("the key is not a 64-bit integer");
  }
  if (isBytes(key)) return filter.has_bytes(key);
  const hint = Array.isArray(key) || ArrayBuffer.isView(key) ? "; for many keys, call hasMany" : "";
  throw new Error(
    `a key is a string, a Uint8Array, a number or a bigint, not ${kindOf(key)}${hint}`,
  );
}

function hasTexts(filter: Loaded, keys: readonly Key[]): Uint8Array | undefined {
  const lengths = new Uint32Array(keys.length);
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index];
    if (typeof key !== "string") return undefined;
    lengths[index] = key.length;
  }
  // One call encodes them all, since a call costs more than a short key does.
  const text = (keys as string[]).join("");
  const { written } = encoder.encodeInto(text, room(3 * text.length));
  if (written > text.length && !(keys as string[]).every((key) => key.isWellFormed())) {
    return undefined;
  }
  return filter.has_strings(scratch.subarray(0, written), lengths, true);
}

function hasByteStrings(filter: Loaded, keys: readonly Uint8Array[]): Uint8Array {
  const lengths = Uint32Array.from(keys, (key) => key.length);
  const bytes = room(lengths.reduce((sum, length) => sum + length, 0));
  let end = 0;
  for (const key of keys) {
    bytes.set(key, end);
    end += key.length;
  }
  return filter.has_strings(bytes.subarray(0, end), lengths, false);
}

/** Whether every key passes. A hole in the array does not, though `every` would skip it. */
function all(keys: readonly Key[], passes: (key: unknown) => boolean): boolean {
  for (let index = 0; index < keys.length; index++) if (!passes(keys[index])) return false;
  return true;
}

/**
 * The answers for keys that are all of one sort, or nothing if they must be taken one by one.
 * @internal
 */
export function hasAlike(filter: Loaded, keys: readonly Key[] | Ids): Uint8Array | undefined {
  if (ArrayBuffer.isView(keys)) {
    switch (kindOf(keys)) {
      case "BigUint64Array":
        return filter.has_each_unsigned(keys as BigUint64Array);
      case "BigInt64Array":
        return filter.has_each_signed(keys as BigInt64Array);
      default:
        // The copy into the module's memory widens each to a double, which holds it exactly.
        return filter.has_numbers(keys as Float64Array);
    }
  }
  if (typeof keys[0] === "string") return hasTexts(filter, keys);
  const typed = keys as unknown;
  if (all(keys, (key) => typeof key === "number")) return filter.has_numbers(typed as Float64Array);
  if (all(keys, isUnsigned)) return filter.has_each_unsigned(typed as BigUint64Array);
  if (all(keys, isSigned)) return filter.has_each_signed(typed as BigInt64Array);
  return all(keys, isBytes) ? hasByteStrings(filter, keys as Uint8Array[]) : undefined;
}
