// Completes the site in the folder named, where wasm-bindgen has left the two modules.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { copyFile, readFile, readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";

const site = process.argv[2] ?? "";
/** @type {import("esbuild").BuildOptions} */
const options = { bundle: true, minify: true, format: "esm", target: "es2022", outdir: site, logLevel: "warning" };
const alias = { "squall-web": join(site, "squall_web.js"), "squall-files": join(site, "squall_files.js") };

const samples = await readdir("../shaders/data/egfr");
await Promise.all(samples.map((file) => copyFile(join("../shaders/data/egfr", file), join(site, `files.egfr.${file}`))));
const lateFiles = ["files.js", "squall_files_bg.wasm", ...samples.map((file) => `files.egfr.${file}`)];

const entryPoints = { page: "ts/page.ts", worker: "ts/worker.ts", files: "ts/files.ts", style: "style/index.css" };
await build({ ...options, alias, entryPoints, define: { LATE_FILES: JSON.stringify(lateFiles) } });
await Promise.all([...Object.values(alias), join(site, "snippets")].map((path) => rm(path, { recursive: true })));
await Promise.all(["../index.html", "icon.svg"].map((path) => copyFile(path, join(site, basename(path)))));

const files = (await readdir(site)).toSorted();
const contents = await Promise.all(files.map((file) => readFile(join(site, file))));
const version = createHash("sha256").update(Buffer.concat(contents)).digest("hex").slice(0, 16);
const define = { FILES: JSON.stringify(files), VERSION: JSON.stringify(version) };
await build({ ...options, define, format: "iife", entryPoints: ["ts/offline/offline.ts"] });
