// Prints the rows of results/javascript.csv: the package against npm's bloomfilter and bloom-filters, at a rate of 1%.

import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import popular from "bloom-filters";
import { BloomFilter } from "bloomfilter";

import type * as Package from "../package/browser.js";
import { ROOT } from "../tests/browser.js";
import { experiments, SCRATCH } from "../tests/command.js";

const { load } = (await import(
  pathToFileURL(`${ROOT}/crates/web/dist/node.js`).href
)) as typeof Package;

const [QUERIES, ROUNDS] = [200_000, 15];
/** bloom-filters takes so long that it gets fewer queries, and none of the largest filter. */
const [POPULAR_QUERIES, POPULAR_KEYS] = [4_000, 100_000];

/** A bijection of 32-bit words, so that distinct indexes give distinct keys. */
const scrambled = (index: number) => Math.imul(index ^ (index >>> 15), 0x2c1b3c6d) >>> 0;

const KEYS = {
  url: (index: number) =>
    `https://www.example.com/products/${scrambled(index).toString(16)}?ref=${index % 997}`,
  word: (index: number) => scrambled(index).toString(36) + "abcdefgh".slice(index % 9),
  u32: scrambled,
  u64: (index: number) => (BigInt(scrambled(index)) << 32n) | BigInt(scrambled(~index)),
};

type Key = string | number | bigint;
type Call = () => Uint8Array;

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1] ?? NaN;
}

function nanoseconds(call: Call): number {
  const start = performance.now();
  const answers = call();
  const time = performance.now() - start;
  // Every other query is a member, and a wrong answer voids the timing.
  const passed = answers.reduce((sum, it) => sum + it, 0);
  if (answers.some((it, index) => !it && index % 2 === 0) || passed > 0.52 * answers.length)
    throw new Error("wrong answers");
  return (1e6 * time) / answers.length;
}

function race(ours: Call, theirs: Call): number[] {
  const rounds = Array.from(
    { length: ROUNDS },
    () => [nanoseconds(ours), nanoseconds(theirs)] as const,
  );
  return [
    rounds.map((it) => it[0]),
    rounds.map((it) => it[1]),
    rounds.map((it) => it[1] / it[0]),
  ].map(median);
}

/** Each gets code of its own, since a shared loop would see every kind of key and slow down. */
function loop(filter: object, method: string, keys: ArrayLike<Key>): Call {
  const body = `const answers = new Uint8Array(keys.length);
    for (let index = 0; index < keys.length; index++) answers[index] = filter.${method}(keys[index]) ? 1 : 0;
    return answers; // ${Math.random()}`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  return new Function("filter", "keys", body).bind(null, filter, keys) as Call;
}

const kind = process.argv[2] as keyof typeof KEYS;
const keyOf: (index: number) => Key = KEYS[kind];
for (const n of [1_000, 100_000, 5_000_000]) {
  const members = Array.from({ length: n }, (_, index) => keyOf(index));
  const peer = BloomFilter.withTargetError(n, 0.01);
  members.forEach((key) => peer.add(key));
  // It takes only strings and buffers.
  const isRaced = n <= POPULAR_KEYS && typeof members[0] === "string";
  const other = isRaced ? popular.BloomFilter.from(members as string[], 0.01) : undefined;
  writeFileSync(`${SCRATCH}/keys.txt`, members.join("\n"));
  const all = Array.from({ length: QUERIES }, (_, index) =>
    keyOf(index % 2 ? n + index : scrambled(index) % n),
  );
  const keys = {
    u32: () => Uint32Array.from(all as number[]),
    u64: () => BigUint64Array.from(all as bigint[]),
    // Strings come flat from a parser, as they do from a server.
    text: () => JSON.parse(JSON.stringify(all)) as string[],
  }[kind === "u32" || kind === "u64" ? kind : "text"]();
  for (const variant of ["standard", "ribbon"]) {
    const type = Array.isArray(keys) ? "text" : "int";
    experiments(
      "filter",
      "build",
      "keys.txt",
      "-o",
      "keys.bloom",
      `--variant=${variant}`,
      `--key-type=${type}`,
    );
    const filter = await load(readFileSync(`${SCRATCH}/keys.bloom`));
    const calls = { hasMany: () => filter.hasMany(keys), has: loop(filter, "has", keys) };
    for (const [name, call] of Object.entries(calls)) {
      const report = (rival: string, theirs: Call) => {
        const figures = race(call, theirs).map((it) => it.toFixed(3));
        console.log([variant, rival, kind, n, name, variant, ...figures].join(","));
      };
      report("bloomfilter", loop(peer, "test", keys));
      if (other) report("bloom-filters", loop(other, "has", keys.slice(0, POPULAR_QUERIES)));
    }
  }
}
