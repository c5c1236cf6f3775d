// The page in real Chromium, which is found on the PATH or named by CHROMIUM.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../../..");
const PAGE = pathToFileURL(process.env.BLOOMLAB_PAGE ?? `${ROOT}/results/calculator.html`).href;

export function launch(): Promise<Browser> {
  const onPath = () => execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath() });
}

export async function settled(page: Page): Promise<void> {
  await page.evaluate("new Promise((resolve) => requestAnimationFrame(resolve))");
  await page.waitForSelector('#answer[aria-busy="false"]');
}

export type Inputs = Record<string, string>;

export async function go(page: Page, inputs: Inputs): Promise<void> {
  await page.goto(`${PAGE}#${new URLSearchParams(inputs).toString()}`);
  await settled(page);
}

/** Visits the page from disk. Any error that it logs, and any request that it makes, is a failure. */
export async function visit(
  browser: Browser,
  inputs: Inputs,
  use: (page: Page) => Promise<void>,
  options: BrowserContextOptions = {},
): Promise<void> {
  const context = await browser.newContext({ offline: true, ...options });
  const [page, trouble] = [await context.newPage(), [] as string[]];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (line) => line.type() === "error" && trouble.push(line.text()));
  page.on("request", (it) => /^(file|blob|data):/.test(it.url()) || trouble.push(it.url()));
  try {
    await go(page, inputs);
    await use(page);
    assert.deepEqual(trouble, []);
  } finally {
    await context.close();
  }
}
