import { ENDLESS, HALVE, RDKIT_TOTAL, expect, test } from "./page";

const TOTAL = "#[kernel]\nfn total(#[input(zeros(1))] x: &[f64]) -> f64 {\n    let mut sum = 0.0;\n    for i in parallel(0..x.len()) { sum += x[i]; }\n    sum\n}";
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
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["\ufefftime;height\r\n1;1,5\r\n2;2,25\r\n"], "<b>.csv"));
    return transfer;
  });
  await ground.editor.dispatchEvent("drop", { dataTransfer });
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
  await expect(page.getByRole("alert")).toContainText("cut.png could not be read");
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
  await expect(ground.panel.locator(".problem")).toContainText("WebGPU:");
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
  const drop = async (name: string, bytes: number[]) => {
    const dataTransfer = await page.evaluateHandle(
      (file) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(file.bytes)], file.name));
        return transfer;
      },
      { name, bytes },
    );
    await ground.editor.dispatchEvent("drop", { dataTransfer });
  };
  await ground.device("WebGPU").uncheck();
  await ground.write("mod data;\n#[kernel]\nfn total(data: data::Data) -> u8 { data.x[0] * 10 + data.y[0] }\n");
  await drop("data.rs", [...Buffer.from("pub struct Data<'d> { pub x: &'d [u8], pub y: &'d [u8] }")]);
  await expect(page.getByLabel("File for y")).toBeAttached();

  const tensor = (start: number) => ({ dtype: "U8", shape: [1], data_offsets: [start, start + 1] });
  const header = Buffer.from(JSON.stringify({ y: tensor(0), x: tensor(1) }));
  await drop("all.safetensors", [header.length, 0, 0, 0, 0, 0, 0, 0, ...header, 2, 4]);
  await expect(page.getByText("all.safetensors: 1 × u8")).toHaveCount(2);
  await ground.run();
  expect(await ground.sum("return")).toBe(42);
});
