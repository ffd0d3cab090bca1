import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { Playground, SAVED, expect, test } from "./page";

const { SQUALL_MODELS } = process.env;
const floats = (npy: Buffer, length: number) => Array.from({ length }, (_, index) => npy.readFloatLE(npy.length - 4 * (length - index)));

/** Compares the first output with what ONNX Runtime gave, and returns it. */
async function expectOutput(ground: Playground, model: string, length: number) {
  const found = floats(await ground.download(ground.button("Download .npy")), length);
  const expected = floats(await readFile(`${SQUALL_MODELS}/${model}.npy`), length);
  expect(Math.max(...found.map((own, index) => Math.abs(own - expected[index])))).toBeLessThan(1e-3);
  return found;
}

test.beforeEach(({ ground }) => ground.open());

test("the operators are open to read", async ({ ground, page }) => {
  await ground.tab("Ops");
  await page.getByLabel("Family").selectOption("dense");
  await expect(ground.panel).toContainText("pub struct Product");
  await ground.expectAccessible();
});

/** Loads the model, with the cat as its input. */
async function prepareResNet(ground: Playground, page: Page) {
  await ground.example("photograph");
  await ground.give("photograph", "cat.png", await readFile("../shaders/data/chelsea.png"));
  await expect(page.getByText("cat.png: 300 × 451 × 3 × u8")).toBeVisible();
  await ground.run();
  const planes = await ground.download(ground.button("Download .npy"));

  await page.getByLabel("File for photograph").setInputFiles(`${SQUALL_MODELS}/resnet18.onnx`);
  await expect(ground.editor).toContainText("pub fn model");
  await ground.give("input", "wrong.npy", await readFile(`${SQUALL_MODELS}/resnet18.npy`));
  await expect(page.getByText("The model takes the shape [any, 3, 224, 224]")).toBeVisible();
  await ground.give("input", "planes.npy", planes);
  await expect(page.getByText("planes.npy: 1 × 3 × 224 × 224")).toBeVisible();
}

async function expectCat(ground: Playground) {
  const found = await expectOutput(ground, "resnet18", 1000);
  // From "tabby" to "Egyptian cat", among ImageNet's classes.
  expect([281, 282, 283, 284, 285]).toContain(found.indexOf(Math.max(...found)));
}

test("the cat goes through ResNet-18 on the CPU", async ({ ground, page }) => {
  test.setTimeout(400_000);
  await ground.device("WebGPU").uncheck();
  await prepareResNet(ground, page);
  await ground.run();
  await expectCat(ground);
});

test("it does so on WebGPU too", { tag: "@emulated" }, async ({ ground, page }) => {
  test.setTimeout(900_000);
  await prepareResNet(ground, page);
  await ground.button("Run").click();
  await expect(ground.panel).toContainText("WebGPU agrees with CPU.", { timeout: 800_000 });
  await expectCat(ground);
});

test("MiniLM takes its batch and its length from the inputs", async ({ ground, page }) => {
  test.setTimeout(400_000);
  await ground.device("WebGPU").uncheck();
  const files = ["token_type_ids.npy", "minilm.onnx", "attention_mask.npy", "input_ids.npy"];
  await page.getByLabel("Open source files").setInputFiles(files.map((file) => `${SQUALL_MODELS}/${file}`));
  await expect(page.getByText("input_ids.npy: 2 × 5")).toBeVisible({ timeout: 100_000 });
  await ground.run();
  await expectOutput(ground, "minilm", 2 * 5 * 384);
});

test("a model with free axes is dropped with its weights and its input, and all are there after a reload, or fill in a link", async ({ ground, page, browser }) => {
  const files = async (...names: string[]) => Object.fromEntries(await Promise.all(names.map(async (name) => [name, await readFile(`${SQUALL_MODELS}/${name}`)])));
  await ground.drop(await files("pooling.onnx"));
  await expect(ground.alert).toContainText('"pooling.onnx.data"; give that file too');
  await ground.drop(await files("batch.npy", "pooling.onnx", "pooling.onnx.data"));
  await expect(page.getByText("batch.npy: 5 × 3 × 11 × 14")).toBeVisible();
  await expect(ground.saving).toHaveText(SAVED);
  await page.reload();
  await ground.run();
  await expect(ground.panel).toContainText("WebGPU agrees with CPU.");
  await expectOutput(ground, "pooling", 5 * 4);

  await ground.typeAfter("#[graph]", " // Edited.");
  await ground.button("Share").click();
  const friend = new Playground(await browser.newPage());
  await friend.open(page.url());
  await friend.run();
  await expect(friend.alert).toContainText("not in this browser");
  await friend.drop(await files("batch.npy", "pooling.onnx", "pooling.onnx.data"));
  await friend.run();
  await expect(friend.editor).toContainText("// Edited.");
  await expectOutput(friend, "pooling", 5 * 4);
  await friend.page.close();
});

test("a model's inputs are found by its own names for them, and must agree on an axis that they share", async ({ ground }) => {
  const rows = (count: number, value: number) => `${value},${value},${value}\n`.repeat(count);
  await ground.drop({ "Mask-In.csv": rows(4, 1), "input.1.csv": rows(4, 3), "difference.onnx": await readFile(`${SQUALL_MODELS}/difference.onnx`) });
  await ground.run();
  expect(await ground.sum("gap")).toBe(24);
  await ground.give("mask_in", "longer.csv", rows(5, 1));
  await ground.run();
  await expect(ground.panel.locator(".problem")).toContainText("axis 0 of `mask_in` must be as long as");
});
