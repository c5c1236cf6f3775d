// Bundles the package into dist/, or with a path, the page into that one file.

import { createHash } from "node:crypto";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";

import { build, type BuildOptions } from "esbuild";

async function bundled(entry: string, options: BuildOptions = {}): Promise<string> {
  const usual = { bundle: true, minify: true, target: "es2022", write: false } as const;
  const { outputFiles } = await build({ entryPoints: [entry], ...options, ...usual });
  return outputFiles.map((file) => file.text).join("");
}

async function page(): Promise<string> {
  const module = gzipSync(await readFile("wasm/calculator_bg.wasm"), { level: 9 });
  const define = { WORKER: JSON.stringify(await bundled("page/worker.ts")) };
  const script = await bundled("page/main.tsx", { define });
  const licence = async (name: string, file: string) =>
    `${name}:\n\n${await readFile(`node_modules/${name}/${file}`, "utf8")}`;
  const parts: Record<string, string> = {
    script,
    digest: createHash("sha256").update(script).digest("base64"),
    style: await bundled("page/style.css"),
    module: module.toString("base64"),
    licences: [await licence("chart.js", "LICENSE.md"), await licence("preact", "LICENSE")].join(
      "\n",
    ),
  };
  const template = await readFile("page/template.html", "utf8");
  return template.replace(/@(\w+)@/g, (_, name: string) => parts[name] ?? "");
}

const [path] = process.argv.slice(2);
if (path) {
  await writeFile(path, await page());
} else {
  const entryPoints = ["package/browser.ts", "package/node.ts"];
  const external = ["node:*"];
  await build({
    entryPoints,
    external,
    bundle: true,
    minify: true,
    splitting: true,
    format: "esm",
    target: "es2022",
    outdir: "dist",
  });
  await copyFile("wasm/package_bg.wasm", "dist/bloomlab.wasm");
}
