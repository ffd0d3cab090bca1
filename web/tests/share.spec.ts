import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { launch } from "puppeteer-core";
import { HALVE, Playground, RDKIT_TOTAL, address, expect, test } from "./page";

const { SQUALL_SITE = "", SQUALL_FIREFOX, SQUALL_PROJECT_TARGET } = process.env;
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm", ".svg": "image/svg+xml" };

/** A plain static host, with the site under a path and no special headers. */
async function host() {
  const sent = new Map<string, number>();
  const server = createServer(async (request, response) => {
    const file = request.url.replace("/some/path/", "") || "index.html";
    const contents = await readFile(join(SQUALL_SITE, file)).catch(() => undefined);
    sent.set(file, contents ? gzipSync(contents).length : 0);
    response.writeHead(contents ? 200 : 404, { "content-type": TYPES[extname(file)] ?? "text/plain" }).end(contents);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${server.address().port}/some/path/`, sent, close: () => server.close().closeAllConnections() };
}

test("a link holds the source and the arguments, and opening it neither runs nor ticks anything", async ({ ground, page, browser }) => {
  await ground.open(`${address()}?token=${process.env.SQUALL_TOKEN}`);
  await ground.write(HALVE);
  await ground.set("widths", "[8]");
  await ground.device("WebGPU").uncheck();
  await ground.button("Share").click();
  expect(page.url()).toMatch(/\/#work=[\w-]+$/);

  const friend = new Playground(await browser.newPage());
  await friend.open(page.url());
  await expect(friend.parameter("widths")).toHaveValue("[8]");
  await expect(friend.device("WebGPU")).toBeChecked();
  await expect(friend.panel).toContainText("Press Run");
  await friend.run();
  expect(await friend.sum("widths")).toBe(4);
  await friend.open(page.url().slice(0, -9));
  await expect(friend.page.getByRole("alert")).toContainText("cut short");

  await ground.give("widths", "widths.csv", "2\n4\n");
  await expect(page.getByText("widths.csv: 2")).toBeVisible();
  await ground.button("Share").click();
  await friend.open(page.url());
  await friend.run();
  await expect(friend.alert).toContainText("widths.csv is not in this browser");
  await friend.page.close();
});

/** Exports the molecules, and unpacks them in a new folder, as `kernel`. */
async function exportProject(ground: Playground) {
  await ground.open();
  await ground.example("bond_stretch");
  await ground.set("energies", "full(7, 365)");
  await ground.typeAfter("prelude::*;", " mod units;");
  await ground.drop({ "units.rs": "pub const JOULES: f64 = 4184.0;" });
  const folder = await mkdtemp(join(tmpdir(), "squall-"));
  await writeFile(join(folder, "kernel.zip"), await ground.download(ground.button("Export Cargo project")));
  execFileSync("python3", ["-m", "zipfile", "--extract", "kernel.zip", "."], { cwd: folder });
  return folder;
}

test("the exported project holds every crate of Squall's that it needs", async ({ ground }) => {
  const folder = await exportProject(ground);
  const tree = execFileSync("cargo", ["tree", "--quiet"], { cwd: join(folder, "kernel"), encoding: "utf8" });
  expect(tree).toMatch(/squall-operators .*kernel.squall.engine.operators/);
  expect(await readFile(join(folder, "kernel/src/main.rs"), "utf8")).toContain('"full(7, 365)"');
  expect(await readFile(join(folder, "kernel/src/kernel/units.rs"), "utf8")).toContain("JOULES");
  await rm(folder, { recursive: true });
});

test("the exported project builds, and runs the molecules", { tag: "@install" }, async ({ ground }) => {
  test.setTimeout(1_200_000);
  const folder = await exportProject(ground);
  const env = { ...process.env, CARGO_TARGET_DIR: SQUALL_PROJECT_TARGET, CARGO_PROFILE_DEV_DEBUG: "false" };
  const printed = execFileSync("cargo", ["run", "--quiet", "--", "cpu"], { cwd: join(folder, "kernel"), env, encoding: "utf8" });
  const rdkit = await readFile("../shaders/data/egfr/expected.npy");
  expect(Number(/energies \[365\]: (\S+)/.exec(printed)[1])).toBeCloseTo(rdkit.readDoubleLE(rdkit.length - 8 * 365), 9);
  await rm(folder, { recursive: true });
});

test("the static site is small, works under any path, and then works offline on every core", async ({ ground, page }) => {
  const { url, sent, close } = await host();
  await ground.open(url);
  await ground.run();
  await expect(ground.panel).toContainText(/agrees[^]*not cross-origin isolated/);
  const needed = [...sent].filter(([file]) => !file.includes("files"));
  expect(needed.reduce((sum, [, bytes]) => sum + bytes, 0)).toBeLessThan(2e6);
  await expect.poll(() => page.evaluate(async () => (await caches.match("squall_files_bg.wasm"))?.ok)).toBe(true);
  close();

  await page.reload();
  await ground.write(HALVE);
  await ground.run();
  await expect(ground.panel).toContainText("WebGPU agrees with CPU.");
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  expect((await ground.download(ground.button("Download .csv"))).toString()).toBe("0.0\n0.5\n1.0\n1.5\n");
});

test("Firefox without WebGPU says so, and runs the molecules on the CPU", async () => {
  const firefox = await launch({ browser: "firefox", executablePath: SQUALL_FIREFOX, extraPrefsFirefox: { "dom.webgpu.enabled": false } });
  try {
    const page = await firefox.newPage();
    const text = (selector: string) => page.evaluate((own) => [...document.querySelectorAll(own)].at(-1)?.textContent, selector);
    await page.goto(address());
    await expect.poll(() => text("[role=note]")).toContain("WebGPU is not available");
    await page.select("#example", "bond_stretch");
    await page.click("button.primary");
    await expect.poll(async () => Number(await text(".tensor dd"))).toBeCloseTo(RDKIT_TOTAL, 7);
  } finally {
    await firefox.close();
  }
});
