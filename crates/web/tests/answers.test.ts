// What the page shows is what the command prints.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import type { Page } from "playwright-core";

import { go, launch, visit, type Inputs } from "./browser.js";
import { rowsOf } from "./command.js";

interface Row {
  variant: string;
  design: string;
  bits: number;
  predicted_fpr: number;
  textbook_fpr: number;
  skipped_reason: string;
}

const browser = await launch();
after(() => browser.close());

const UNITS: Record<string, number> = {
  "": 1,
  "%": 0.01,
  B: 8,
  kB: 8e3,
  MB: 8e6,
  GB: 8e9,
  TB: 8e12,
  ns: 1,
};

/** The page shows whole bytes, three digits of a size or a rate, and two of a time. */
function assertShows(text: string | undefined, expected: number, tolerance = 0.005): void {
  const [, number = "", unit = ""] = /([\d.,]+(?:e-\d+)?) ?(%|[kMGT]?B|ns)?/.exec(text ?? "") ?? [];
  const shown = Number(number.replaceAll(",", "")) * (UNITS[unit] ?? NaN);
  const slack = Math.max(tolerance * expected, unit === "B" ? 4 : 0);
  assert.ok(Math.abs(shown - expected) <= slack, `${text} is not ${expected}`);
}

const flags = (inputs: Inputs) =>
  Object.entries(inputs).map(([name, value]) =>
    value === "on" ? `--${name}` : `--${name}=${value}`,
  );

async function sizes(page: Page) {
  const rows = await page
    .locator("#sizes tbody")
    .evaluateAll((all) =>
      all.map((it) => [...it.querySelectorAll("th, td")].map((cell) => cell.textContent)),
    );
  return new Map(
    rows.map(([variant, found, , , other, , design]) => [variant, { found, other, design }]),
  );
}

test("each variant's memory and rate", () =>
  visit(browser, {}, async (page) => {
    const requests: [Inputs, Inputs][] = [
      [{ n: "1M", fpr: "1%" }, {}],
      [{ n: "1", fpr: "0.5" }, {}],
      [{ n: "37", fpr: "1e-12" }, {}],
      [{ n: "40k", fpr: "1 in 10000" }, {}],
      [{ n: "90B", fpr: "1e-6" }, {}],
      [{ n: "1M", find: "fpr", memory: "1.2MB" }, { "bits-per-key": "9.6" }],
      [{ n: "8B", find: "fpr", memory: "30GB" }, { "bits-per-key": "30" }],
      [{ n: "1k", find: "fpr", memory: "500B" }, { "bits-per-key": "4" }],
    ];
    for (const [inputs, byMemory] of requests) {
      await go(page, inputs);
      const shown = await sizes(page);
      const all = rowsOf<Row>(
        "size",
        ...flags(inputs.find ? { n: inputs.n ?? "", ...byMemory } : inputs),
      );
      for (const row of all) {
        const { found, other, design } = shown.get(row.variant) ?? {};
        assert.equal(design ?? "", row.design);
        if (row.skipped_reason) {
          assert.ok((await page.innerText(".reasons")).includes(row.skipped_reason));
          continue;
        }
        assertShows(inputs.find ? other : found, row.bits);
        assertShows(inputs.find ? found : other, row.predicted_fpr);
      }
      const textbook = await page.innerText("#textbook li");
      assertShows(textbook.split("gives")[1], all[0]?.textbook_fpr ?? NaN);
    }
  }));

test("the keys found fit the memory, and one more does not", () =>
  visit(browser, { find: "n", fpr: "0.1%", memory: "3MB" }, async (page) => {
    const shown = await sizes(page);
    assert.equal(shown.size, rowsOf("variants").length);
    for (const [variant, { found = "", design }] of shown) {
      const keys = Number(found.replaceAll(",", ""));
      const [fits, more] = rowsOf<Row>(
        "size",
        `--variant=${variant}`,
        `--n=${keys},${keys + 1}`,
        "--fpr=0.1%",
      );
      assert.equal(fits?.design, design);
      assert.ok(fits && more && fits.bits <= 24e6 && more.bits > 24e6, variant);
    }
  }));

test("fixed parameters", () =>
  visit(browser, { "standard.k": "3", "cuckoo.slots": "8" }, async (page) => {
    const shown = await sizes(page);
    for (const row of rowsOf<Row>(
      "size",
      "--n=1M",
      "--variant=standard:k=3",
      "--variant=cuckoo:slots=8",
    )) {
      assert.equal(shown.get(row.variant)?.design, row.design);
    }
  }));

interface Ranked extends Row {
  roles: string;
  highest_fpr: number;
  time_ns: number;
  command: string;
  rust: string;
  reference: string;
}

test("the pick, the smallest, the fastest and the code", () =>
  visit(browser, {}, async (page) => {
    const needs = [
      "insert",
      "remove",
      "count",
      "merge",
      "intersect",
      "grow",
      "expire",
      "remove,merge",
    ];
    const requests: Inputs[] = [
      { n: "1M", fpr: "1%" },
      ...needs.map((needs) => ({ n: "250k", fpr: "0.1%", needs })),
      ...["space", "speed", "wire"].map((optimize) => ({ n: "10M", fpr: "1e-6", optimize })),
      { n: "1M", optimize: "cost", "miss-cost": "5ms", "hit-rate": "50%" },
      { n: "1M", "max-memory": "2MB", needs: "insert" },
      { n: "100", fpr: "1e-9", capacity: "500" },
      { n: "20B", fpr: "1%", "grow-to": "1T", needs: "remove" },
      { n: "1M", fpr: "1%", "rough-counts": "on" },
    ];
    for (const request of requests) {
      await go(page, { view: "choose", fpr: "", ...request });
      const all = rowsOf<Ranked>("pick", "--instant", ...flags(request));
      for (const role of ["pick", "smallest", "fastest"]) {
        const row = all.find((it) => it.roles.includes(role));
        assert.equal(await page.innerText(`#${role} code`), row?.design, JSON.stringify(request));
        const figures = await page.locator(`#${role} dd`).allInnerTexts();
        assertShows(figures[0], row?.bits ?? NaN);
        assertShows(figures.at(-2), row?.highest_fpr ?? NaN);
        assertShows(figures.at(-1), row?.time_ns ?? NaN, 0.05);
      }
      const [rust, , shell] = await page.locator("pre").allTextContents();
      assert.equal(rust, all[0]?.rust);
      assert.equal(shell, all[0]?.command);
      const answer = await page.innerText("#answer");
      assert.ok(answer.includes(all[0]?.reference ?? "?"));
      const named = await page.locator("#answer .name").allInnerTexts();
      assert.deepEqual(new Set(named), new Set(all.map((it) => it.variant)));
    }
  }));

interface Delivery {
  role: string;
  setting: string;
  bits: number | null;
  modelled_fpr: number;
  skipped_reason: string;
}

test("other systems' settings", () =>
  visit(browser, { view: "choose" }, async (page) => {
    const systems = (await page.locator("#for option").allInnerTexts()).slice(1);
    assert.ok(systems.includes("parquet") && systems.includes("redis"));
    for (const system of systems) {
      const n = system === "postgres-brin" ? "3000" : "300k";
      const request = { for: system, n, fpr: "0.5%" };
      await go(page, { view: "choose", ...request });
      for (const row of rowsOf<Delivery>("pick", "--instant", ...flags(request))) {
        const card = page.locator(`article[id="${row.role}"]`);
        assert.ok((await card.textContent())?.includes(row.setting || row.skipped_reason), system);
        if (row.bits === null) continue;
        const [memory, fpr] = await card.locator("dd").allInnerTexts();
        assertShows(memory, row.bits);
        assertShows(fpr, row.modelled_fpr);
      }
    }
  }));

test("the tiny filter's cells, and its false positive", () =>
  visit(browser, {}, async (page) => {
    for (const layout of ["standard", "partitioned", "counting"]) {
      await go(page, { view: "learn", layout, words: "P Q R Q", ask: "X", bits: "21", k: "3" });
      const steps = rowsOf<{ key: string; cells: string }>(
        "explain",
        ..."P Q R Q --query X --bits 21".split(" "),
        `--variant=${layout}`,
      );
      const cells = await page
        .locator(".steps .cells")
        .evaluateAll((all) => all.map((it) => it.ariaLabel));
      assert.deepEqual(
        cells,
        steps.slice(0, 4).map((step) => `Cells: ${step.cells}`),
      );
      await page.getByRole("button", { name: "Find a false positive" }).click();
      await page.getByText("found one at try").waitFor();
      await page.waitForSelector("#answer[aria-busy=false] > .cells.FalsePositive");
      assert.equal(`"${await page.inputValue("#ask")}"`, steps.at(-1)?.key);
    }
  }));
