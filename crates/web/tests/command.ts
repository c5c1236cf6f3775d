// The lab's command, whose answers the page and the package must give.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

import { ROOT } from "./browser.js";

export const SCRATCH = mkdtempSync(`${tmpdir()}/bloomlab-`);
process.on("exit", () => rmSync(SCRATCH, { recursive: true }));

export function run(program: string, ...words: string[]): string {
  return execFileSync(program, words, {
    cwd: SCRATCH,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1e8,
  });
}

export const experiments = (...words: string[]) =>
  run(`${ROOT}/target/debug/experiments`, ...words);

export function rowsOf<Row>(...words: string[]): Row[] {
  return JSON.parse(experiments(...words, "--format", "json")) as Row[];
}
