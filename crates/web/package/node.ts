// Node cannot fetch a file, so it reads the module itself.

import { readFile } from "node:fs/promises";

import type * as browser from "./browser.js";
import { loadWith } from "./loading.js";

export const load: typeof browser.load = (saved, options = {}) =>
  loadWith(() => readFile(new URL("./bloomlab.wasm", import.meta.url)), saved, options);
