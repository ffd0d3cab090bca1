import { ENDLESS, HALVE, RDKIT_TOTAL, TOTAL, expect, test } from "./page";

// Two pixels, of pure red and of white.
const PNG = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVR4nGP4z8Dw//9/AAv7A/3dF29HAAAAAElFTkSuQmCC", "base64");

test.beforeEach(({ ground }) => ground.open());

for (const [example, tolerance] of [["bond_stretch", 1e-10], ["bond_stretch_f32", 1e-5]] as const) {
  test(`${example} matches RDKit on the CPU and on WebGPU`, async ({ ground }) => {
    await ground.example(example);
    await ground.run();
    await expect(ground.panel).toContainText("WebGPU agrees with CPU.");
    await expect(ground.row("WebGPU").getByText("emulated")).toHaveCount(example === "bond_stretch" ? 1 : 0);
    expect(Math.abs((await ground.sum("energies")) / RDKIT_TOTAL - 1)).toBeLessThan(tolerance);
  });
}

test("every example runs, and says what to notice", async ({ ground, page }) => {
  await ground.device("WebGPU").uncheck();
  const names = await page.locator("[label=Gallery] option").allTextContents();
  expect(names.length).toBeGreaterThanOrEqual(20);
  for (const name of names) {
    await ground.example(name);
    await expect(page.locator(".about")).toHaveText(/\w+ .*\.$/);
    await ground.run();
    await expect(ground.row("CPU").getByRole("cell"), name).toHaveCount(6);
  }
});

test("the controls give the parameters their values", async ({ ground, page }) => {
  await ground.set("x", "[1, 2]");
  await ground.set("y", "zeros(2)");
  await page.getByRole("slider").fill("3");
  await ground.run();
  await expect(ground.output("y").getByRole("cell")).toHaveText(["3.0", "6.0"]);
  await ground.set("x", "unifrom(3)");
  await expect(ground.panel).toContainText("have changed since");
  await ground.run();
  await expect(ground.panel).toContainText("cannot read `unifrom(3)`");
});

test("a CSV, an .npy and an image are taken in", async ({ ground, page }) => {
  await ground.device("WebGPU").uncheck();
  await ground.write(TOTAL);
  await expect(ground.parameter("x")).toHaveValue("zeros(1)");
  await ground.drop({ "<b>.csv": "\ufefftime;height\r\n1;1,5\r\n2;2,25\r\n" });
  await expect(page.getByText("<b>.csv: 2 × 2 × f64")).toBeVisible();
  await ground.set("x", "height");
  await expect(page.getByText("<b>.csv: 2 × f64")).toBeVisible();
  await ground.run();
  expect(await ground.sum("return")).toBe(3.75);

  await page.getByLabel("File for x").setInputFiles("../shaders/data/egfr/expected.npy");
  await expect(page.getByText("expected.npy: 365 × f64")).toBeVisible();
  await ground.run();
  expect(await ground.sum("return")).toBeCloseTo(RDKIT_TOTAL, 8);

  await page.getByLabel("File for x").setInputFiles({ name: "two.png", mimeType: "image/png", buffer: PNG });
  await expect(page.getByText("two.png: 1 × 2 × u8")).toBeVisible();
  await ground.set("x", "rgb");
  await expect(page.getByText("two.png: 1 × 2 × 3 × u8")).toBeVisible();
  await ground.run();
  expect(await ground.sum("return")).toBe(4 * 255);

  await page.getByLabel("File for x").setInputFiles({ name: "cut.png", mimeType: "image/png", buffer: PNG.subarray(0, 40) });
  await expect(page.getByText("cannot read cut.png")).toBeVisible();
  await ground.run();
  await expect(page.getByRole("alert")).toContainText("The file for `x` cannot be used");
});

test("the page stays alive during an endless kernel, which Stop ends", async ({ ground }) => {
  await ground.write(ENDLESS);
  await ground.button("Run").click();
  await expect(ground.panel).toContainText("Running on CPU");
  await ground.write(HALVE);
  await expect(ground.parameter("widths")).toBeVisible();
  await ground.button("Stop").click();
  await expect(ground.panel).toContainText("Stopped.");
  await ground.run();
  await expect(ground.panel).toContainText("WebGPU agrees with CPU.");
});

test("a run that loses the GPU is not repeated, and the next opens it again", async ({ ground, page }) => {
  await ground.write(HALVE);
  await ground.run();
  const losses = page.workers().filter((worker) => worker.url().endsWith("worker.js")).map((worker) =>
    worker.evaluate(() => {
      const { createCommandEncoder } = GPUDevice.prototype;
      GPUDevice.prototype.createCommandEncoder = function (...args) {
        Object.assign(globalThis, { wasLost: true }).GPUDevice.prototype.createCommandEncoder = createCommandEncoder;
        this.destroy();
        return createCommandEncoder.apply(this, args);
      };
    }).then(() => worker),
  );
  const workers = await Promise.all(losses);
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText(/^Failed on WebGPU\.[^]*WebGPU:/);
  await ground.run();
  await expect(ground.panel).toContainText("WebGPU agrees with CPU.");
  expect(await Promise.all(workers.map((worker) => worker.evaluate(() => "wasLost" in globalThis)))).toContain(true);
});

test("the CPU device has a thread for each core", async ({ ground, page }) => {
  const cores = await page.evaluate(() => navigator.hardwareConcurrency);
  await ground.run();
  await expect(ground.panel).toContainText(`WebAssembly SIMD, ${cores === 1 ? "one thread" : `${cores} threads`}`);
});

test("a race, a fault and a print lead to their lines", async ({ ground, page }) => {
  await ground.device("Reference").check();
  await ground.write(HALVE);
  await ground.run();
  await expect(ground.panel).toContainText("found no race");
  await ground.write(HALVE.replace("widths[i] *= 0.5", "widths[i / 2] = i as f32"));
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText(/race[^]*kernel\.rs:4/);

  await ground.write('#[kernel]\nfn past(#[input(zeros(3))] a: &mut [u32]) {\n    println!("<b>{}</b>", 1);\n    for i in parallel(0..4) { a[i] = 1; }\n}');
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText("the length is 3 but the index is 3");
  await ground.button("Go to line").click();
  await expect(page.locator(".cm-activeLine")).toContainText("a[i] = 1");
  await expect(page.getByRole("list", { name: "Printed" })).toContainText("<b>1</b>");
  await ground.button("line 3").click();
  await expect(page.locator(".cm-activeLine")).toContainText("println!");
});

test("a module's file and an archive are dropped on the page", async ({ ground, page }) => {
  await ground.device("WebGPU").uncheck();
  await ground.write("mod data;\n#[kernel]\nfn total(data: data::Data) -> u8 { data.x[0] * 10 + data.y[0] }\n");
  await ground.drop({ "data.rs": "pub struct Data<'d> { pub x: &'d [u8], pub y: &'d [u8] }" });
  await expect(page.getByLabel("File for y")).toBeAttached();

  const tensor = (start: number) => ({ dtype: "U8", shape: [1], data_offsets: [start, start + 1] });
  const header = Buffer.from(JSON.stringify({ y: tensor(0), x: tensor(1) }));
  await ground.drop({ "all.safetensors": Buffer.from([header.length, 0, 0, 0, 0, 0, 0, 0, ...header, 2, 4]) });
  await expect(page.getByText("all.safetensors: 1 × u8")).toHaveCount(2);
  await ground.run();
  expect(await ground.sum("return")).toBe(42);
});

test("a value gives way to a new #[input], is marked, and can be reset", async ({ ground, page }) => {
  await page.getByRole("slider").fill("3");
  await expect(page.locator(".parameter").first()).toContainText("changed");
  await ground.write("#[kernel]\nfn same(#[input(10.0)] a: f32) -> f32 { a }");
  await expect(ground.parameter("a")).toHaveValue("10.0");
  await ground.run();
  expect(await ground.sum("return")).toBe(10);
  expect((await ground.download(ground.button("Download .csv"))).toString()).toBe("10.0\n");

  await ground.set("a", "7");
  await ground.button("Reset a to 10.0").click();
  await expect(ground.parameter("a")).toHaveValue("10.0");
  await expect(ground.parameter("a")).toBeFocused();
});

test("Ctrl+Enter runs an example that was just picked, and waits for a file that is being read", async ({ ground, page }) => {
  await ground.device("WebGPU").uncheck();
  await page.getByLabel("Example").focus();
  await ground.example("heat");
  await ground.drop({ "rod.csv": "2\n".repeat(200_000) });
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(ground.output("rod")).toContainText("200,000 × f32");
  expect(await ground.sum("return")).toBe(2);
  await expect(page.getByText("rod.csv: 200,000")).toBeVisible();
});

test("a table's error lists its headings, and its columns are picked by number", async ({ ground, page }) => {
  await ground.write(TOTAL);
  await ground.give("x", "atoms.csv", "element,x,y\nC,1.5,10\nH,2,20\n");
  await expect(page.locator(".upload")).toContainText("its headings are `element`, `x`, `y`");
  await expect(page.locator(".upload")).not.toContainText("#");
  await ground.button("Export Cargo project").click();
  await expect(ground.alert).toContainText("The file for `x` cannot be used");
  await ground.parameter("x").pressSequentially("2,3");
  await ground.run();
  expect(await ground.sum("return")).toBe(33.5);

  await ground.write(TOTAL.replace("#[input(zeros(1))] x", "y").replaceAll("x.", "y.").replace("x[", "y["));
  await expect(page.locator(".parameters")).toContainText("atoms.csv waits for a parameter `x`");
  await ground.button("Export Cargo project").click();
  await expect(ground.alert).toContainText("no value for `y: &[f64]`");
});

test("a dimension follows the file of its array, or the run is refused", async ({ ground }) => {
  await ground.example("life");
  await ground.give("cells", "glider.csv", "0,1,0,0,0\n0,0,1,0,0\n1,1,1,0,0\n0,0,0,0,0\n0,0,0,0,0\n");
  await expect(ground.parameter("size")).toHaveValue("5");
  await ground.run();
  expect(await ground.sum("cells")).toBe(5);
  await ground.give("cells", "wide.csv", "0,1,0\n1,1,0\n");
  await ground.run();
  await expect(ground.alert).toContainText("no value of `size` fits that to wide.csv, whose shape is [2, 3]");
});

test("Go to line follows the edits since the run", async ({ ground, page }) => {
  await ground.write("#[kernel]\nfn past(#[input(zeros(3))] a: &mut [u32]) {\n    a[0] = 7;\n    for i in parallel(0..4) { a[i] = 1; }\n}");
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText("Failed on CPU and on WebGPU.");
  await ground.typeAfter("a[0] = 7;", "\na[1] = 1;\n// A comment that is longer than the rest.");
  await ground.button("Go to line").click();
  await expect(page.locator(".cm-activeLine")).toContainText("a[i] = 1");
});
