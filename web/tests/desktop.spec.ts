import { execFileSync } from "node:child_process";
import { request } from "node:http";
import { resolve } from "node:path";
import { ENDLESS, HALVE, Playground, RDKIT_TOTAL, address, expect, test } from "./page";

const token = () => process.env.SQUALL_TOKEN;

function status(method: string, path: string, headers: Record<string, string>, body?: Buffer) {
  return new Promise((done, fail) => request(address() + path, { method, headers }, (response) => done(response.resume().statusCode)).on("error", fail).end(body));
}

/** The processes that this test's server has started. */
function children() {
  const processes = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).trim().split("\n").map((line) => line.trim().split(/\s+/));
  const parentOf = new Map(processes.map(([id, parent]) => [id, parent]));
  const isOurs = (id?: string): boolean => id === String(process.ppid) || (parentOf.has(id) && id !== "0" && isOurs(parentOf.get(id)));
  return processes.filter(([id, , , command]) => command === "serve-one" && isOurs(id)).map(([id]) => Number(id));
}

test("native devices join the same chart", async ({ ground, page }) => {
  await ground.open(`${address()}?token=${token()}`);
  await page.reload();
  await expect(ground.device("Native CPU")).toBeChecked();
  await expect(ground.device("CUDA")).toBeVisible();
  await ground.example("bond_stretch");
  await ground.device("CPU").uncheck();
  await ground.device("WebGPU").uncheck();
  await ground.run();
  await expect(ground.panel).toContainText(/Native (Vulkan|Metal).* agrees with Native CPU/);
  expect(await ground.sum("energies")).toBeCloseTo(RDKIT_TOTAL, 7);

  await ground.write(HALVE.replace("arange(4)", `file(${JSON.stringify(resolve("../Cargo.lock"))})`));
  await ground.run();
  await expect(ground.panel).toContainText("is not among the sample files");
});

test("Stop kills a native run, and the server outlives one that crashes", async ({ page }) => {
  const ground = new Playground(page);
  await ground.open(`${address()}?token=${token()}`);
  await expect(ground.device("Native CPU")).toBeChecked();
  for (const device of ["CPU", "WebGPU", "Native (Vulkan|Metal)"]) await ground.device(device).first().uncheck();
  await ground.write(ENDLESS);
  await ground.button("Run").click();
  await expect.poll(children).toHaveLength(1);
  await ground.button("Stop").click();
  await expect.poll(children).toHaveLength(0);

  await ground.button("Run").click();
  await page.waitForTimeout(3000);
  await expect.poll(children).toHaveLength(1);
  process.kill(children()[0], "SIGKILL");
  await expect(ground.panel).toContainText("the run crashed");
  await ground.write(HALVE);
  await ground.run();
  expect(await ground.sum("widths")).toBe(3);
});

test("the server checks the host, the origin, the token and the size", async () => {
  const [authorization, offers] = [`Bearer ${token()}`, Buffer.from([0])];
  expect(await status("POST", "native", { authorization, origin: address().slice(0, -1) }, offers)).toBe(200);
  expect(await status("POST", "native", {}, offers)).toBe(403);
  expect(await status("POST", "native", { authorization: "Bearer 0" }, offers)).toBe(403);
  expect(await status("POST", "native", { authorization, origin: "http://example.com" }, offers)).toBe(403);
  expect(await status("GET", "", { host: "example.com" })).toBe(403);
  expect(await status("POST", "native", { authorization }, Buffer.from("junk"))).toBe(400);
  expect(await status("POST", "native", { authorization }, Buffer.alloc(2 ** 26 + 1))).toBe(413);
  expect(await status("GET", "%2e%2e/Cargo.toml", {})).toBe(404);
});

test("a server that has stopped is named", async ({ page, context }) => {
  const ground = new Playground(page);
  await ground.open(`${address()}?token=${token()}`);
  await expect(ground.device("Native CPU")).toBeChecked();
  await ground.write(HALVE);
  await context.route("**/native", (route) => route.abort("connectionrefused"));
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText(/Failed on Native CPU.*`squall serve` has stopped/);
});
