import { address, expect, test } from "./page";

test.beforeEach(({ ground }) => ground.open());

test("a run is compared in a table, in bars and as CSV, with no claim for a software adapter", async ({ ground, page }) => {
  await ground.example("dot");
  await ground.run();
  await expect(ground.row("CPU").getByRole("cell")).toHaveText([...Array(5).fill(/^\d+\.\d+$/), /^[\d.]+–[\d.]+$/]);
  await expect(ground.row("WebGPU")).toContainText("software");
  await expect(page.getByRole("figure", { name: "First run" }).getByTitle(/^Compile/)).toHaveCount(2);
  await expect(page.getByRole("figure", { name: "Warm run" }).locator(".spread")).toHaveCount(2);
  await expect(ground.panel).toContainText(/WebGPU agrees with CPU\. (return: the worst element|Every element)/);
  await expect(ground.panel).not.toContainText("as fast as");
  expect((await ground.download(ground.button("Export CSV"))).toString()).toMatch(/^device,software,.*\nCPU,false,.*\nWebGPU,true,/);
});

test("a sweep doubles the size", async ({ ground, page }) => {
  await ground.tab("Sweep");
  await page.getByLabel("to", { exact: true }).fill("2000");
  await ground.run("Start sweep");
  await expect(page.locator(".timings tbody th")).toHaveText(["256", "512", "1,024"]);
  await expect(ground.panel.getByRole("img", { name: "log axes" })).toContainText("WebGPU (software)");
  await expect(ground.panel).not.toContainText("fastest CPU device");
  expect((await ground.download(ground.button("Export CSV"))).toString().trim().split("\n")).toHaveLength(7);
});

test("a sweep counts an image's elements, and its form outlasts other tabs", async ({ ground, page }) => {
  await ground.example("sobel");
  await ground.tab("Sweep");
  await page.getByLabel("to", { exact: true }).fill("4096");
  await ground.tab("IR");
  await ground.tab("Sweep");
  await ground.run("Start sweep");
  await expect(page.locator(".timings th:first-child")).toHaveText(["image.len()", "1,024", "2,048", "4,096"]);
  expect((await ground.download(ground.button("Export CSV"))).toString()).toMatch(/\nCPU,false,false,1024,/);
});

test("a device stays in a sweep whose first sizes the kernel refuses", async ({ ground, page }) => {
  await ground.device("WebGPU").uncheck();
  await ground.example("lennard_jones");
  await ground.tab("Sweep");
  await page.getByLabel("to", { exact: true }).fill("16");
  await ground.run("Start sweep");
  await expect(ground.panel.locator(".problem")).toContainText(/Failed on CPU at per_side = 1; 2; 4\..*three cutoffs wide/);
  await expect(page.locator(".timings tbody th")).toHaveText(["8", "16"]);
});

test("a difference by rounding is called that, and one click runs exactly", async ({ ground }) => {
  await ground.open(`${address()}?token=${process.env.SQUALL_TOKEN}`);
  await expect(ground.device("Native CPU")).toBeChecked();
  for (const device of ["WebGPU", "Native (Vulkan|Metal)"]) await ground.device(device).first().uncheck();
  await ground.example("mandelbrot");
  await ground.run();
  await expect(ground.panel).toContainText("Native CPU differs from CPU by rounding.");
  await ground.run("Run exactly");
  await expect(ground.panel).toContainText("Native CPU agrees with CPU. Every element is identical.");
  await expect(ground.device("Exact arithmetic")).toBeChecked();
});

test("a difference by the order of a sum is called that", async ({ ground }) => {
  await ground.write(`#[kernel]
fn cancel(#[input(uniform(100_000))] x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in parallel(0..2 * x.len()) { sum += if i < x.len() { x[i] } else { -x[2 * x.len() - 1 - i] }; }
    sum
}`);
  await ground.run();
  await expect(ground.panel).toContainText("WebGPU differs from CPU by the order of its sums");
});

test("a race that is not checked for is suggested, and one click finds it", async ({ ground }) => {
  await ground.write("#[kernel(unchecked_races)]\nfn shift(#[input(arange(100_000))] a: &mut [u32]) {\n    for i in parallel(1..a.len()) { a[i] = a[i - 1]; }\n}");
  await ground.run();
  await expect(ground.panel.getByRole("list", { name: "Possible causes" })).toContainText(/not checked for races.*line 3/);
  await ground.run("Check for races, and compare with Reference");
  await expect(ground.panel.locator(".problem")).toContainText(/Failed on Reference.*a race on `a`/);
});
