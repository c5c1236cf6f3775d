// The package as `npm pack` makes it and `npm install` leaves it.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import type * as Package from "../package/browser.js";
import { launch, ROOT } from "./browser.js";
import { experiments, run, SCRATCH } from "./command.js";

const GOLDEN = `${ROOT}/crates/bloomlab/tests/golden`;
const tarball = run("npm", "pack", "--silent", "--ignore-scripts", `${ROOT}/crates/web`).trim();
writeFileSync(`${SCRATCH}/package.json`, '{ "type": "module" }');
run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
writeFileSync(`${SCRATCH}/user.js`, 'export * from "bloomlab";');
const { load } = (await import(pathToFileURL(`${SCRATCH}/user.js`).href)) as typeof Package;

const range = (length: number) => Array.from({ length }, (_, index) => index);

function built(keys: unknown[], ...flags: string[]): Buffer {
  writeFileSync(`${SCRATCH}/keys.txt`, keys.join("\n"));
  experiments("filter", "build", "keys.txt", "-o", "keys.bloom", ...flags);
  return readFileSync(`${SCRATCH}/keys.bloom`);
}

test("it is under 250 kB gzipped", () => {
  assert.ok(statSync(`${SCRATCH}/${tarball}`).size < 250_000);
});

test("every golden file holds its keys", async () => {
  const keyOf = (type: string, index: number) =>
    ({ int: index - 100, uuid: index.toString(16).padStart(32, "0"), ip: `10.0.0.${index}` })[
      type
    ] ?? `${"kéy ".repeat(index % 70)}${index}`;
  const special = /(sketch|map|excluding|by-clock|packed-counts|state|range(-exact)?)\.bloom/;
  const names = readdirSync(GOLDEN, { recursive: true, encoding: "utf8" });
  const plain = names.filter((name) => name.endsWith(".bloom") && !special.test(name));
  assert.ok(plain.length >= 54);
  for (const name of plain) {
    const filter = await load(readFile(`${GOLDEN}/${name}`));
    const keys = range(256).map((index) => keyOf(filter.keyType, index));
    const answers = filter.hasMany(keys);
    assert.deepEqual(
      [...answers],
      keys.map((key) => Number(filter.has(key))),
      name,
    );
    assert.ok(answers.subarray(0, 200).every(Boolean), name);
    assert.ok(name.includes("aligned") || answers.subarray(200).filter(Boolean).length < 6, name);
  }
});

test("the golden files that no plain build makes", async () => {
  const open = (name: string, options?: Package.Options) =>
    load(readFile(`${GOLDEN}/format-2/${name}.bloom`), options);
  await assert.rejects(load(readFile(`${GOLDEN}/format-3/range.bloom`)), /a range filter/);
  const exact = await open("excluding");
  assert.deepEqual(
    [...exact.hasMany(range(10_000))],
    range(10_000).map((key) => Number(key < 200)),
  );
  assert.ok((await open("packed-counts")).hasMany(range(200)).every(Boolean));
  let now = 199_000;
  const window = await open("by-clock", { clock: () => now });
  assert.deepEqual([window.has(149), window.has(120)], [true, false]);
  now += 100_000;
  assert.deepEqual([window.has(199), (await open("by-clock")).has(199)], [false, false]);
  await assert.rejects(open("map"), /not a filter/);
  await assert.rejects(open("sketch"), /sketch|not a bloomlab filter/);
});

test("text of any script gets the command's answers, false positives included", async () => {
  const words = ["plain", "é", "日本語", "😀 x", "\ufffd"];
  const keys = range(9_000).map((index) => `${index}${index < 3_000 ? "" : words[index % 5]}`);
  for (const variant of ["standard", "split-block", "cuckoo", "ribbon"]) {
    const filter = await load(
      built(
        keys.filter((_, index) => index % 2),
        "--fpr=10%",
        `--variant=${variant}`,
      ),
    );
    writeFileSync(`${SCRATCH}/all.txt`, keys.join("\n"));
    const expected = experiments("filter", "query", "keys.bloom", "all.txt").trimEnd().split("\n");
    const encoded = keys.map((key) => new TextEncoder().encode(key));
    const mixed = keys.map((key, index) => (index % 3 ? key : (encoded[index] ?? "")));
    for (const form of [keys, new Set(keys), encoded, mixed]) {
      const answers = filter.hasMany(form);
      assert.deepEqual(
        keys.filter((_, index) => answers[index]),
        expected,
      );
    }
  }
});

test("a filter answers alike after the module's memory has grown, and for a long key", async () => {
  const long = "é".repeat(100_000);
  const filter = await load(built(["short", long], "--fpr=1e-9"));
  assert.ok(filter.has("short"));
  (await load(built(["other"], "--capacity=50M"))).free();
  assert.deepEqual(
    ["short", "", long, `${long}e`, "short"].map((key) => filter.has(key)),
    [true, false, true, false, true],
  );
});

test("an id is one key in every form", async () => {
  const [least, most] = [-(2n ** 63n), 2n ** 64n - 1n];
  const filter = await load(
    built([5, -7, 2n ** 53n + 1n, least, most], "--key-type=int", "--fpr=1e-12"),
  );
  assert.deepEqual([filter.keyType, filter.fpr, filter.capacity], ["int", 1e-12, 5]);
  const signed = [
    [5, 6, -7],
    [5n, 6n, -7n],
    [5, 6n, -7],
    Int16Array.of(5, 6, -7),
    Int32Array.of(5, 6, -7),
    Float64Array.of(5, 6, -7),
    BigInt64Array.of(5n, 6n, -7n),
  ];
  const wide = [
    [least, -1n, most],
    BigUint64Array.of(0n, most, 2n ** 53n, 2n ** 53n + 1n).subarray(1),
    Uint32Array.of(5, 2 ** 32 - 7, 5),
  ];
  for (const ids of [...signed, ...wide]) assert.deepEqual([...filter.hasMany(ids)], [1, 0, 1]);
  assert.equal(filter.hasMany([]).length, 0);
});

test("a value is the key that the command makes of it, and null is none", async () => {
  const id = "123e4567e89b12d3a456426614174000";
  const cases: [string, string, Package.Key[]][] = [
    ["text", "true", [true]],
    ["text", "2024-01-31 23:59:00.250", [new Date("2024-01-31T23:59:00.25Z")]],
    ["caseless", "Zoë", ["ZOË"]],
    ["decimal", "12.50", [12.5, "1.25e1"]],
    ["decimal", "7.0", [7, 7n]],
    ["uuid", id, [id, Uint8Array.from(Buffer.from(id, "hex"))]],
    [
      "caseless,int",
      "Ab,7",
      [
        ["aB", 7],
        ["ab", 7n],
      ],
    ],
  ];
  for (const [type, written, keys] of cases) {
    const columns = type.includes(",") ? ["--column=1", "--column=2", "--delimiter=,"] : [];
    const filter = await load(built([written], `--key-type=${type}`, "--fpr=1e-9", ...columns));
    const nulls = [null, undefined, NaN, ...(columns.length ? [["ab", null]] : [])];
    assert.equal(filter.keyType, type);
    assert.ok(
      keys.every((key) => filter.has(key) && filter.hasMany([key])[0]),
      type,
    );
    assert.deepEqual(
      [...filter.hasMany([...nulls, ...keys])],
      [...nulls.map(() => 0), ...keys.map(() => 1)],
    );
  }
});

test("a key of the wrong type is a TypeError, and never a miss", async () => {
  const [texts, ids, addresses] = await Promise.all([
    load(built(["5"])),
    load(built([5], "--key-type=int")),
    load(built(["::1"], "--key-type=ip")),
  ]);
  const wrong: [Package.Filter, Package.Key, unknown[]][] = [
    [texts, "5", [5, 5n, ["5"], ["5", "5"], {}, "\ud83d"]],
    [ids, 5, ["5", 5.5, 2 ** 53, 2n ** 64n, -(2n ** 63n) - 1n, true, Uint8Array.of(5)]],
    [addresses, "0:0::1", ["localhost", 1]],
  ];
  for (const [filter, member, keys] of wrong) {
    for (const key of keys as Package.Key[]) {
      assert.throws(() => filter.has(key), TypeError);
      const many = [...new Array<Package.Key>(5_000).fill(member), key];
      assert.throws(() => filter.hasMany(many), { name: "TypeError", message: /index 5000/ });
    }
    assert.ok(filter.has(member));
  }
  assert.throws(() => texts.hasMany(["\ud83d", "\ude00"]), /surrogate/);
  assert.throws(() => texts.hasMany(Int32Array.of(5)), /holds text keys/);
  for (const keys of ["55", 5, null, Uint8Array.of(5), Float32Array.of(5)]) {
    assert.throws(() => ids.hasMany(keys as never), TypeError);
  }
  ids.free();
  assert.throws(() => ids.has(5), /freed/);
});

test("a damaged file is refused", async () => {
  const bytes = built(range(40));
  for (const place of range(bytes.length)) {
    await assert.rejects(load(bytes.subarray(0, place)), /cut short|not a bloomlab filter/);
    await assert.rejects(
      load(bytes.map((byte, at) => (at === place ? byte ^ 4 : byte))),
      /damaged|not a bloomlab filter|newer|cut short/,
    );
  }
  await assert.rejects(load(new Response("gone", { status: 404 })), /404/);
  await assert.rejects(load("keys.bloom" as never), /readFile/);
  assert.ok((await load(new Blob([new Uint8Array(bytes)]))).has("39"));
});

test("its types and its README's example hold in a user's project", () => {
  const readme = readFileSync(`${SCRATCH}/node_modules/bloomlab/README.md`, "utf8");
  built(["bad.example"]);
  writeFileSync(`${SCRATCH}/example.js`, /```js\n([^`]*readFile[^`]*)```/.exec(readme)?.[1] ?? "");
  assert.equal(run("node", "example.js"), "true\n[ 'bad.example' ]\n");
  const program = `import { load, type Filter } from "bloomlab";
    const filter: Filter = await load(fetch("keys.bloom"));
    export const found: [boolean, Uint8Array] = [filter.has(5n), filter.hasMany(["a"])];
    // @ts-expect-error: a string is one key
    filter.hasMany("a");`;
  writeFileSync(`${SCRATCH}/typed.ts`, program);
  run(
    `${ROOT}/crates/web/node_modules/.bin/tsc`,
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "typed.ts",
  );
});

test("a CommonJS bundle is handed the module", () => {
  built(["a"]);
  const program = `import { readFile } from "node:fs/promises";
    import { load } from "bloomlab";
    const wasm = readFile(require.resolve("bloomlab/bloomlab.wasm"));
    load(readFile("keys.bloom"), { wasm }).then((filter) => console.log(filter.has("a")));`;
  writeFileSync(`${SCRATCH}/entry.js`, program);
  run(
    `${ROOT}/crates/web/node_modules/.bin/esbuild`,
    "entry.js",
    "--bundle",
    "--platform=node",
    "--outfile=bundle.cjs",
  );
  assert.equal(run("node", "bundle.cjs"), "true\n");
});

test("it loads a filter in a browser", async (context) => {
  built([7, 2n ** 64n - 1n], "--key-type=int", "--variant=ribbon", "--fpr=1e-9");
  writeFileSync(`${SCRATCH}/index.html`, "<!doctype html>");
  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.route("**", (route) =>
    route.fulfill({ path: SCRATCH + new URL(route.request().url()).pathname }),
  );
  await page.goto("http://localhost/index.html");
  const answers = await page.evaluate(`import("/node_modules/bloomlab/dist/browser.js")
    .then(({ load }) => load(fetch("/keys.bloom")))
    .then((filter) => [filter.has(7), ...filter.hasMany(BigUint64Array.of(8n, 2n ** 64n - 1n))])`);
  assert.deepEqual(answers, [true, 0, 1]);
});
