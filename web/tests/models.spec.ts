import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect, type Playground, test } from "./page";

const { SQUALL_MODELS } = process.env;
const logits = (npy: Buffer) => Array.from({ length: 1000 }, (_, index) => npy.readFloatLE(npy.length - 4000 + 4 * index));

test.beforeEach(({ ground }) => ground.open());

test("the operators are open to read", async ({ ground, page }) => {
  await ground.tab("Ops");
  await page.getByLabel("Family").selectOption("dense");
  await expect(ground.panel).toContainText("pub struct Product");
  await ground.expectAccessible();
});

/** Loads the model, with the cat as its input. */
async function prepareResNet(ground: Playground, page: Page) {
  const give = (name: string, file: string, buffer: Buffer) => page.getByLabel(`File for ${name}`, { exact: true }).setInputFiles({ name: file, mimeType: "", buffer });
  await ground.example("photograph");
  await give("photograph", "cat.png", await readFile("../shaders/data/chelsea.png"));
  await expect(page.getByText("cat.png: 300 × 451 × 3 × u8")).toBeVisible();
  await ground.run();
  const planes = await ground.download(ground.button("Download .npy"));

  await page.getByLabel("File for photograph").setInputFiles(`${SQUALL_MODELS}/resnet18.onnx`);
  await expect(ground.editor).toContainText("pub fn model");
  await give("input", "wrong.npy", await readFile(`${SQUALL_MODELS}/resnet18.npy`));
  await expect(page.getByText("the model takes the shape [1, 3, 224, 224]")).toBeVisible();
  await give("input", "planes.npy", planes);
  await expect(page.getByText("planes.npy: 1 × 3 × 224 × 224")).toBeVisible();
}

async function expectCat(ground: Playground) {
  const [found, expected] = [logits(await ground.download(ground.button("Download .npy"))), logits(await readFile(`${SQUALL_MODELS}/resnet18.npy`))];
  expect(Math.max(...found.map((own, index) => Math.abs(own - expected[index])))).toBeLessThan(1e-3);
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
