// The page as someone uses it.

import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import type { Locator, Page } from "playwright-core";

import { go, launch, settled, visit, type Inputs } from "./browser.js";
import { experiments, SCRATCH } from "./command.js";

const VIEWS = ["size", "choose", "see", "learn"];
const browser = await launch();
after(() => browser.close());

async function fill(page: Page, name: string, text: string): Promise<void> {
  await page.fill(`[id="${name}"]`, text);
  await settled(page);
}

async function downloaded(page: Page, button: Locator): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path());
}

async function build(page: Page): Promise<void> {
  await page.click("#build");
  await page.waitForSelector("#measured, .panel .fault:not(:empty)");
  await page.getByRole("button", { name: "Build from" }).waitFor();
}

test("it is one small file, and opens on a worked example", () =>
  visit(browser, {}, async (page) => {
    assert.ok(statSync(new URL(page.url())).size < 1_500_000);
    assert.match(await page.innerText("#answer h2"), /standard Bloom filter: 1\.20 MB/);
  }));

test("a link gives the same answer, and Back undoes one change", () =>
  visit(browser, {}, async (page) => {
    const answers = [await page.innerText("#answer")];
    const changes = [
      () =>
        page
          .locator("#n")
          .selectText()
          .then(() => page.keyboard.type("40,000")),
      () => page.fill("#fpr", "1 in 10,000"),
      () => page.getByRole("link", { name: "Choose" }).click(),
      () => page.getByLabel("remove").check(),
      () => page.selectOption("#for", "redis"),
    ];
    for (const change of changes) {
      await change();
      await settled(page);
      answers.push(await page.innerText("#answer"));
    }
    assert.equal(new Set(answers).size, answers.length);
    const other = await page.context().newPage();
    await other.goto(page.url());
    await settled(other);
    assert.equal(await other.innerText("#answer"), answers.pop());
    await other.close();
    for (const answer of answers.reverse()) {
      await page.goBack();
      await settled(page);
      assert.equal(await page.innerText("#answer"), answer);
    }
    assert.equal(await page.inputValue("#n"), "1M");
  }));

test("bad input gets its cause beside the field, and no figures", () =>
  visit(browser, {}, async (page) => {
    const cases: [Inputs, string, RegExp][] = [
      [{ n: "" }, "n", /needed/],
      [{ n: "0" }, "n", /at least 1/],
      [{ n: "1,5M" }, "n", /not a whole number/],
      [{ fpr: "5" }, "fpr", /write 5%/],
      [{ fpr: "1e-30" }, "fpr", /floor/],
      [{ find: "fpr", memory: "64Mb" }, "memory", /could mean bits/],
      [{ find: "n", memory: "1B", fpr: "1e-9" }, "memory", /even one key/],
      [{ find: "colour" }, "find", /choose one/],
      [{ "standard.k": "99" }, "standard.k", /from 1 to 64/],
      [{ fix: "standard", "cuckoo.slots": "3" }, "cuckoo.slots", /one of/],
      [{ view: "choose", "max-memory": "1kB" }, "max-memory", /no filter can hold/],
      [{ view: "choose", needs: "count,expire" }, "needs", /No variant can/],
      [{ view: "choose", capacity: "5" }, "capacity", /below today's/],
      [{ view: "choose", for: "guava", needs: "remove" }, "needs", /cannot remove/],
      [{ view: "see", variants: "" }, "variants", /at least one/],
      [{ view: "see", variants: "cukoo" }, "variants", /cuckoo/],
      [{ view: "learn", bits: "65" }, "bits", /at most 64/],
      [{ view: "learn", words: "a ".repeat(33) }, "words", /at most 32/],
    ];
    for (const [inputs, field, cause] of cases) {
      await go(page, inputs);
      assert.match(await page.innerText(`[id="${field}-fault"]`), cause);
      assert.match(await page.innerText("#answer"), /^No answer/);
    }
  }));

test("each remedy for an impossible request gives an answer", () =>
  visit(browser, {}, async (page) => {
    const requests: Inputs[] = [
      { "max-memory": "500kB" },
      { "max-memory": "10kB", fpr: "" },
      { needs: "remove,intersect" },
      { "max-memory": "100kB", for: "parquet" },
      { needs: "expire", "rough-counts": "on" },
      { n: "23680", for: "postgres-brin" },
      { for: "clickhouse", "values-per-query": "500" },
    ];
    for (const request of requests) {
      await go(page, { view: "choose", ...request });
      const remedies = await page.locator(".fault button").all();
      assert.ok(remedies.length > 0, JSON.stringify(request));
      for (const remedy of remedies) {
        await remedy.click();
        await page.waitForSelector(".card");
        await page.goBack();
        await settled(page);
      }
    }
  }));

test("a slow answer never stands in for a later one", () =>
  visit(browser, { view: "choose", fpr: "1e-15", n: "9" }, async (page) => {
    const expected = await page.innerText("#answer");
    await page.locator("#n").pressSequentially("123");
    for (let left = 3; left > 0; left--) await page.keyboard.press("Backspace");
    await settled(page);
    assert.equal(await page.innerText("#answer"), expected);
  }));

test("text from the address and from a file stays text", () =>
  visit(browser, {}, async (page) => {
    const markup = "<img/src=x/onerror=alert(1)>";
    for (const view of VIEWS) {
      await go(page, { view, n: markup, words: markup, ask: markup, ["__proto__"]: markup });
      assert.ok((await page.innerText("#answer")).includes(markup));
      assert.equal(await page.locator("img").count(), 0);
    }
    await go(page, { view: "see", variants: "standard" });
    await page.setInputFiles("#file", { name: markup, mimeType: "", buffer: Buffer.from(markup) });
    await build(page);
    assert.equal((await page.innerText("#read")).split(markup).length, 3);
    assert.equal(await page.locator("img").count(), 0);
  }));

test("code is copied whole", () =>
  visit(
    browser,
    { view: "choose", code: "fastest" },
    async (page) => {
      await page.getByRole("button", { name: "Copy Shell" }).click();
      await page.getByText("Copied").waitFor();
      const copied = await page.evaluate<string>("navigator.clipboard.readText()");
      writeFileSync(`${SCRATCH}/keys.txt`, "alice\n");
      experiments("filter", ...copied.split(" ").slice(1));
      assert.ok(
        experiments("filter", "inspect", "keys.bloom").includes(
          await page.innerText("#fastest code"),
        ),
      );
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("a chart shows values under a tap, lists them, and is saved", () =>
  visit(
    browser,
    { view: "see" },
    async (page) => {
      assert.equal(await page.locator("canvas").count(), 3);
      const chart = page.locator("#rate-by-k");
      const saved = await downloaded(page, chart.getByRole("button", { name: "Save" }));
      assert.equal(saved.toString("latin1", 1, 4), "PNG");
      const picture = () =>
        chart.locator("canvas").evaluate((it: HTMLCanvasElement) => it.toDataURL());
      const before = await picture();
      await chart.locator("canvas").tap();
      await settled(page);
      await settled(page);
      assert.notEqual(await picture(), before);
      await chart.getByRole("button", { name: "Values" }).click();
      assert.match(await chart.locator("dl").innerText(), /1: 9\.9%; .* 7: 1%;/);
    },
    { hasTouch: true },
  ));

test("every variant is built, measured near its prediction, and forgotten when the request changes", () =>
  visit(browser, { view: "see", n: "20k" }, async (page) => {
    for (const tick of await page.locator("#variants input").all()) await tick.check();
    await settled(page);
    await build(page);
    const rows = await page.locator("#measured tbody tr").all();
    assert.equal(rows.length, await page.locator("#variants input").count());
    for (const row of rows) {
      const [, predicted = NaN, , measured = NaN] = (await row.locator("td").allInnerTexts()).map(
        parseFloat,
      );
      assert.ok(measured < 1.1 * predicted && measured > 0.5 * predicted, await row.innerText());
    }
    await fill(page, "fpr", "2%");
    assert.equal(await page.locator("#measured").count(), 0);
  }));

test("a build can be stopped, leaves the page answering, and has a limit", () =>
  visit(
    browser,
    { view: "see", n: "10M", variants: "golomb,cuckoo-windowed,quotient" },
    async (page) => {
      await page.click("#build");
      await page.getByLabel("fuse").check();
      await settled(page);
      await page.getByRole("button", { name: "Stop" }).click();
      await fill(page, "n", "11M");
      await build(page);
      assert.match(await page.innerText("#build-fault"), /at most 10,000,000 keys/);
    },
  ));

test("a messy file gives the command's filter of the clean one", () =>
  visit(browser, { view: "see", variants: "ribbon,cuckoo" }, async (page) => {
    const keys = Array.from({ length: 3_000 }, (_, index) => `zoë ${index % 2_500}`);
    writeFileSync(`${SCRATCH}/clean.txt`, keys.join("\n"));
    const table = ["id;name", ...keys.map((key, index) => `${index};"${key}"`), "9;", ""].join(
      "\r\n",
    );
    const files: [string, Buffer, Inputs][] = [
      ["excel.csv", Buffer.from(`\ufeff${table}`, "utf16le"), { column: "name" }],
      [
        "old.txt.gz",
        gzipSync(Buffer.from(keys.join("\r\n"), "latin1")),
        { encoding: "windows-1252" },
      ],
    ];
    for (const [name, buffer, remedy] of files) {
      await go(page, { view: "see", variants: "ribbon,cuckoo" });
      await page.setInputFiles("#file", { name, mimeType: "", buffer });
      for (const [field, text] of Object.entries(remedy)) {
        await build(page);
        assert.match(await page.innerText(`#${field}-fault`), /name/);
        await fill(page, field, text);
      }
      await build(page);
      assert.match(await page.innerText("#read"), /2,500 distinct keys/);
      assert.equal(await page.inputValue("#n"), "2500");
      for (const variant of ["ribbon", "cuckoo"]) {
        experiments(
          "filter",
          "build",
          "clean.txt",
          "-o",
          "clean.bloom",
          "--fpr=1%",
          `--variant=${variant}`,
        );
        const saved = await downloaded(page, page.getByLabel(`Save the ${variant} filter`));
        assert.deepEqual(saved, readFileSync(`${SCRATCH}/clean.bloom`));
      }
    }
    for (const [name, text, cause] of [
      ["none.txt", "", /no keys/],
      ["t.parquet", "PAR1", /command reads it/],
    ] as const) {
      await page.setInputFiles("#file", { name, mimeType: "", buffer: Buffer.from(text) });
      await build(page);
      assert.match(await page.innerText("#file-fault"), cause);
    }
  }));

test("a file is built at its own size, within the memory, and outlasts a change of view", () =>
  visit(
    browser,
    { view: "see", variants: "standard,fuse,window", find: "fpr", memory: "8kB" },
    async (page) => {
      const buffer = Buffer.from(
        Array.from({ length: 6_000 }, (_, index) => index % 2_000).join("\n"),
      );
      await page.setInputFiles("#file", { name: "thrice.txt", mimeType: "", buffer });
      for (const name of ["Size", "See"]) await page.getByRole("link", { name }).click();
      await build(page);
      const cells = (column: number) =>
        page.locator(`#measured td:nth-child(${column})`).allInnerTexts();
      assert.deepEqual(
        (await cells(2)).map((bits) => Number(bits) <= 32),
        [true, true, true],
      );
      assert.equal((await cells(3)).at(-1), "none");
    },
  ));

test("the textbook is not blamed for the hash's floor, and a parameter that misses says so", () =>
  visit(browser, { find: "fpr", n: "1k" }, async (page) => {
    assert.match(await page.innerText("#textbook"), /raise to 5\.42e-17\.[^]*% higher/);
    await go(page, { "standard.bits": "64" });
    assert.match(await page.locator("details p.fault:not(:empty)").innerText(), /not 1e-2/);
  }));

test("the keyboard reaches a view, its fields and its ticks", () =>
  visit(browser, {}, async (page) => {
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
      await settled(page);
    };
    await press("Tab", "Tab", "Enter");
    await press("Tab", "Tab", "Tab", "5", "k", "Tab", "Tab", "Tab", "Tab", "Tab", "Space");
    assert.match(page.url(), /#view=choose&n=5k&fpr=1%25&needs=remove$/);
  }));

test("no view is wider than a phone, in light or dark", async () => {
  for (const [colorScheme, paper] of [
    ["light", "rgb(255, 255, 255)"],
    ["dark", "rgb(22, 24, 27)"],
  ] as const) {
    const check = async (page: Page) => {
      for (const view of VIEWS) {
        await go(page, { view, n: "123456789012", fpr: "1e-6", find: "n", memory: "100PB" });
        assert.equal(
          await page.evaluate("document.documentElement.scrollWidth <= innerWidth"),
          true,
          view,
        );
      }
      assert.equal(await page.evaluate("getComputedStyle(document.body).backgroundColor"), paper);
    };
    await visit(browser, {}, check, { colorScheme, viewport: { width: 360, height: 740 } });
  }
});
