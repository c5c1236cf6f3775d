// From JavaScript's keys to the module's calls.

import { Fields, module_memory, room_for_text, type Loaded } from "../wasm/package.js";

/** One value. Ids from 2^53 up must be a `bigint`. `null`, `undefined` and NaN never match. */
export type Field = string | Uint8Array | number | bigint | boolean | Date | null | undefined;

/** A value, or an array of them for a filter that was built from several columns. */
export type Key = Field | readonly Field[];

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

/** Encoding turns every half of a surrogate pair into one and the same character. */
function ensureWellFormed(text: string): string {
  if (!text.isWellFormed()) throw new Error("the key has half of a surrogate pair");
  return text;
}

function hasText(filter: Loaded, key: string): boolean {
  if (lone.length <= 3 * key.length) {
    const length = 6 * key.length + 256;
    const start = room_for_text(length);
    lone = new Uint8Array((module_memory() as WebAssembly.Memory).buffer, start, length);
  }
  const { written } = encoder.encodeInto(key, lone);
  if (written > key.length) ensureWellFormed(key);
  return filter.has_text(written);
}

/** What a value is, for a message. This works across frames, as `instanceof` does not. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

const isBytes = (value: unknown): value is Uint8Array => kindOf(value) === "Uint8Array";
const isUnsigned = (key: unknown) => typeof key === "bigint" && BigInt.asUintN(64, key) === key;
const isSigned = (key: unknown) => typeof key === "bigint" && BigInt.asIntN(64, key) === key;

function push(fields: Fields, value: unknown): void {
  if (value === null || value === undefined) return fields.push_null();
  if (typeof value === "string") {
    return fields.push_string(encoder.encode(ensureWellFormed(value)), true);
  }
  if (typeof value === "number") return fields.push_number(value);
  if (typeof value === "boolean") return fields.push_boolean(value);
  if (isUnsigned(value) || isSigned(value)) return fields.push_integer(value as bigint);
  if (typeof value === "bigint") throw new Error("the key is not a 64-bit integer");
  if (isBytes(value)) return fields.push_string(value, false);
  if (kindOf(value) === "Date") {
    const time = (value as Date).getTime();
    return Number.isNaN(time) ? fields.push_null() : fields.push_time(BigInt(time));
  }
  const hint = ArrayBuffer.isView(value) ? "; for many keys, call hasMany" : "";
  throw new Error(
    `a key is a string, a Uint8Array, a number, a bigint, a boolean or a Date, not ${kindOf(value)}${hint}`,
  );
}

function hasFields(filter: Loaded, key: Key): boolean {
  const isTuple = Array.isArray(key);
  if (isTuple && (key.length < 2 || !/,|fields/.test(filter.key_type()))) {
    throw new Error(
      "an array is one key only in a filter of several columns; for many keys, call hasMany",
    );
  }
  const fields = new Fields();
  try {
    for (const value of isTuple ? key : [key]) push(fields, value);
    return filter.has_fields(fields);
  } finally {
    fields.free();
  }
}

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
  }
  return isBytes(key) ? filter.has_bytes(key) : hasFields(filter, key);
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
