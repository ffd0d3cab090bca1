import { readFile } from "node:fs/promises";
import type { Locator } from "@playwright/test";
import { HALVE, type Playground, expect, test } from "./page";

// The ends of Matplotlib's viridis, and the page's colour for NaN.
const [LOW, HIGH, NAN] = ["68,1,84", "253,231,37", "255,0,255"];

/** How many pixels of a canvas have each colour. */
const colours = (canvas: Locator) =>
  canvas.evaluate((own: HTMLCanvasElement) => {
    const { data } = own.getContext("2d").getImageData(0, 0, own.width, own.height);
    const counts: Record<string, number> = {};
    for (let start = 0; start < data.length; start += 4) {
      const colour = data.subarray(start, start + 3).join();
      counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return counts;
  });

/** The saved PNG as the browser decodes it, with four bytes for each pixel. */
async function savedPicture(ground: Playground) {
  const file = await ground.download(ground.button("Download .png"));
  const { width, height, pixels } = await ground.page.evaluate(async (text) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(text)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return { width: image.width, height: image.height, pixels: new Uint8Array(context.getImageData(0, 0, image.width, image.height).data).toBase64() };
  }, file.toString("base64"));
  return { width, height, pixels: Buffer.from(pixels, "base64") };
}

/** A kernel that sets each element `a[i]` of an array. */
const filling = (shape: string, type: string, value: string) =>
  `#[kernel]\nfn fill(#[input(zeros(${shape}))] a: &mut [${type}]) {\n    for i in parallel(0..a.len()) { a[i] = ${value}; }\n}`;

/** Notes the texts that are drawn on canvases from now on, such as the labels of axes. */
async function watchLabels({ page }: Playground) {
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    globalThis.labels = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      globalThis.labels.add(text);
      fillText.call(this, text, ...rest);
    };
  });
  return () => page.evaluate(() => [...globalThis.labels]);
}

test.beforeEach(({ ground }) => ground.openOnCpu());

test("a table scrolls through millions of rows", async ({ ground }) => {
  await ground.write(HALVE.replace("arange(4)", "arange(5_000_000)"));
  await ground.run();
  const output = ground.output("widths");
  await output.getByRole("group", { name: "Numbers" }).press("End");
  await expect(output.getByRole("row").last()).toHaveText("49999992499999.5");
  await output.getByLabel("Go to row").fill("1234567");
  await expect(output.getByRole("row").first()).toHaveText("1234567617283.5");
  await expect(output.getByRole("row")).toHaveCount(10);
  await output.getByRole("group", { name: "Numbers" }).press("ArrowDown");
  await ground.tab("Sweep");
  await ground.tab("Results");
  await expect(output.getByRole("rowheader").first()).toHaveText("1234568");
});

test("a result is plotted, pictured and downloaded", async ({ ground }) => {
  await ground.write(HALVE.replace("arange(4)", JSON.stringify([0, 9].map((first) => Array.from({ length: 9 }, (_, column) => first + column)))));
  await ground.run();
  const corners = (name: string) =>
    ground.panel.getByRole("img", { name }).evaluate((canvas: HTMLCanvasElement) => [[0, 0], [8, 1]].map(([x, y]) => Array.from(canvas.getContext("2d").getImageData(x, y, 1, 1).data)));
  await expect.poll(() => corners("Heat map of widths")).toEqual([[68, 1, 84, 255], [253, 231, 37, 255]]);
  await ground.button("Image").click();
  await expect.poll(() => corners("Image of widths")).toEqual([[0, 0, 0, 255], [255, 255, 255, 255]]);
  await ground.button("Line").click();
  const plot = ground.panel.getByRole("img", { name: "Line plot of widths" });
  await plot.locator(".u-over").hover({ position: { x: 1, y: 50 } });
  await expect(plot.locator(".u-value")).toHaveText(["0", "0.0"]);
  await ground.button("Histogram").click();
  await expect(ground.panel.getByRole("img", { name: "Histogram of widths" }).locator("canvas")).toBeVisible();

  expect((await ground.download(ground.button("Download .csv"))).toString()).toMatch(/^0\.0,0\.5,1\.0,.*\n4\.5,/);
  const npy = await ground.download(ground.button("Download .npy"));
  expect([npy.toString("latin1", 1, 6), npy.readFloatLE(npy.length - 4)]).toEqual(["NUMPY", 8.5]);
});

test("a photograph is blurred as NumPy blurs it, on the screen and in the saved file", async ({ ground, page }) => {
  await ground.example("blur");
  await page.getByLabel("File for image").setInputFiles(`${process.env.SQUALL_MODELS}/cat.png`);
  await ground.run();
  const expected = await readFile(`${process.env.SQUALL_MODELS}/cat_blurred.bytes`);
  const { width, height, pixels } = await savedPicture(ground);
  expect([width, height]).toEqual([1600, 1200]);
  expect(expected.findIndex((level, index) => level !== pixels[4 * index])).toBe(-1);

  await ground.button("Zoom in").click();
  await expect(ground.panel).toContainText("Rows 450 to 749, columns 600 to 999.");
  const firstRow = () => ground.panel.getByRole("img").evaluate((own: HTMLCanvasElement) => Array.from(own.getContext("2d").getImageData(0, 0, 400, 1).data).filter((_, index) => index % 4 === 0));
  await expect.poll(firstRow).toEqual([...expected.subarray(450 * 1600 + 600, 450 * 1600 + 1000)]);
});

for (const [name, shape, type, value] of [
  ["cells of 0 and 1", "20, 30", "u32", "i as u32 % 2"],
  ["counts past a byte", "20, 30", "u32", "i as u32 * 1000"],
  ["colours up to 255 in floats", "20, 30, 3", "f32", "(i % 256) as f32"],
  ["negative numbers", "20, 30", "f64", "i as f64 - 300.5"],
] as const) {
  test(`a picture of ${name} is saved as it is shown`, async ({ ground }) => {
    await ground.write(filling(shape, type, value));
    await ground.run();
    for (const look of shape.endsWith(", 3") ? ["Image"] : ["Heat map", "Image"]) {
      await ground.button(look).click();
      const canvas = ground.panel.getByRole("img", { name: look });
      await expect.poll(async () => Object.keys(await colours(canvas)).length).toBeGreaterThan(1);
      const shown = await canvas.evaluate((own: HTMLCanvasElement) => Array.from(own.getContext("2d").getImageData(0, 0, 30, 20).data));
      expect([...(await savedPicture(ground)).pixels]).toEqual(shown);
    }
  });
}

test("one hot cell and one NaN show among millions, and a click leads to the cell", async ({ ground }) => {
  await ground.write(filling("2000, 2000", "f32", "match i { 2_469_235 => 7.5, 1_001 => f32::NAN, _ => 0.0 }"));
  await ground.run();
  const canvas = ground.panel.getByRole("img", { name: "Heat map of a" });
  await expect.poll(() => colours(canvas)).toEqual({ [LOW]: expect.any(Number), [HIGH]: 1, [NAN]: 1 });
  await ground.button("at 1234, 1235").click();
  await expect(ground.panel).toContainText("Row 1234, column 1235: 7.5");
  await canvas.click({ position: { x: 247, y: 247 } });
  await expect(ground.panel).toContainText("Rows 1,230 to 1,237, columns 1,231 to 1,238.");
  await ground.page.keyboard.press("ArrowRight");
  await ground.tab("Graph");
  await ground.tab("Results");
  await expect(ground.panel).toContainText("columns 1,232 to 1,239.");
  await expect.poll(() => colours(canvas)).toEqual({ [LOW]: 63, [HIGH]: 1 });
});

test("a tall picture is wide enough to see, and a simulation that turns to NaN shows it", async ({ ground }) => {
  await ground.write(filling("5000, 10", "f32", "if a[i] < 3.0 { a[i] + 1.0 } else { f32::NAN }"));
  await ground.button("Play").click();
  const canvas = ground.panel.getByRole("img", { name: "Heat map of a" });
  await expect.poll(async () => Object.keys(await colours(canvas))).toEqual([NAN]);
  expect((await canvas.boundingBox()).width).toBeGreaterThanOrEqual(120);
});

test("a long line has its extremes at their indices, and zooms to its real values", async ({ ground, page }) => {
  await ground.write(filling("3_000_000", "f64", "100.0 / (i + 1) as f64"));
  await ground.run();
  await ground.button("Line").click();
  const plot = ground.panel.getByRole("img", { name: "Line plot of a" });
  await plot.scrollIntoViewIfNeeded();
  const { x, y } = await plot.locator(".u-over").boundingBox();
  await plot.locator(".u-over").dispatchEvent("mousemove", { clientX: x, clientY: y + 50 });
  await expect(plot.locator(".u-value")).toHaveText(["0", "100.0"]);
  for (let round = 0; round < 3; round++) {
    await page.mouse.move(x + 150, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + 157, y + 50, { steps: 2 });
    await page.mouse.up();
  }
  const [first, last] = /Indices ([\d,]+) to ([\d,]+)/.exec(await ground.panel.textContent()).slice(1).map((text) => Number(text.replaceAll(",", "")));
  expect(last - first).toBeLessThan(30);
  await plot.locator(".u-over").hover();
  const [index, value] = (await plot.locator(".u-value").allTextContents()).map((text) => Number(text.replaceAll(",", "")));
  expect([index > first && index < last, value]).toEqual([true, 100 / (index + 1)]);
});

test("a line shows its NaNs and the values between them", async ({ ground }) => {
  await ground.write(filling("100_000", "f32", "if i % 2 == 0 { f32::NAN } else { i as f32 }"));
  await ground.run();
  await ground.button("Line").click();
  await expect.poll(async () => Object.keys(await colours(ground.panel.locator(".plot canvas")))).toEqual(expect.arrayContaining([NAN, "47,127,216"]));
});

test("labels have the digits that tell them apart, and integers keep all theirs", async ({ ground }) => {
  const labels = await watchLabels(ground);
  await ground.write(filling("21", "f64", "-76.4001 + 1e-5 * i as f64"));
  await ground.run();
  await ground.button("Line").click();
  await expect.poll(labels).toEqual(expect.arrayContaining(["-76.4001", "-76.4", "-76.3999"]));
  await ground.write(filling("21", "f64", "f64::MAX / 10.0 * (i as f64 - 10.0)"));
  await ground.run();
  await expect.poll(labels).toEqual(expect.arrayContaining(["-1e308", "1e308"]));

  await ground.write(filling("5", "f32", "1e20"));
  await ground.run();
  await ground.button("Histogram").click();
  await expect.poll(async () => (await colours(ground.panel.locator(".plot canvas")))["47,127,216"]).toBeGreaterThan(1000);

  await ground.write(filling("3", "u64", "u64::MAX - i as u64"));
  await ground.run();
  await expect(ground.output("a").getByRole("definition")).toHaveText([`${2n ** 64n - 3n} at 2`, `${2n ** 64n - 1n} at 0`, `${3n * 2n ** 64n - 6n}`]);
});
