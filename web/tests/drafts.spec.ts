import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { HALVE, Playground, SAVED, TOTAL, address, expect, test } from "./page";

const storedFiles = (page: Page) =>
  page.evaluate(async () => {
    const settled = (request: IDBRequest) => new Promise<any>((done) => request.addEventListener("success", () => done(request.result)));
    return settled((await settled(indexedDB.open("squall"))).transaction("files").objectStore("files").count());
  });

/** A draft with a table whose second column adds up to 30. */
async function loadTable(ground: Playground) {
  await ground.write(TOTAL);
  await ground.give("x", "run.csv", "t,height\n1,10\n2,20\n");
  await expect(ground.page.getByText("run.csv: 2 × 2")).toBeVisible();
  await ground.parameter("x").pressSequentially("height");
}

async function expectTable(ground: Playground) {
  await expect(ground.page.getByText("run.csv: 2 × i64")).toBeVisible();
  await expect(ground.saving).toHaveText(SAVED);
  await ground.run();
  expect(await ground.sum("return")).toBe(30);
}

test.beforeEach(({ ground }) => ground.openOnCpu());

test("a draft keeps its name, its data and its view, and takes its data with it when deleted", async ({ ground, page }) => {
  await loadTable(ground);
  await page.getByLabel("Draft name").fill("");
  await page.getByLabel("Draft name").pressSequentially("<i>Heights</i>");
  await ground.tab("Checks");
  await expect(ground.saving).toHaveText(SAVED);
  await page.reload();
  await expect(page.getByRole("tab", { name: "Checks", selected: true })).toBeVisible();
  await ground.tab("Results");
  await expectTable(ground);

  await ground.example("dot");
  await expect(ground.editor).toContainText("fn dot");
  await ground.example("<i>Heights</i>");
  await expectTable(ground);
  expect(await storedFiles(page)).toBe(1);
  page.once("dialog", (dialog) => dialog.accept());
  await ground.button("Delete draft").click();
  await expect.poll(() => storedFiles(page)).toBe(0);
  await expect(page.getByRole("option", { name: /Heights/ })).toHaveCount(0);
});

test("a blank draft is typed into, and a value is kept without leaving its field", async ({ ground, page, context }) => {
  await ground.button("New").click();
  await expect(ground.editor).toBeFocused();
  await ground.typeAfter("compute(", "n: u32");
  await ground.parameter("n").pressSequentially("41");
  await page.close();
  const later = new Playground(await context.newPage());
  await later.open();
  await expect(later.page.getByLabel("Draft name")).toHaveValue("Untitled, draft 1");
  await expect(later.parameter("n")).toHaveValue("41");
});

test("two tabs that edit one draft both keep their work and their data", async ({ ground, page, context }) => {
  await loadTable(ground);
  await expect(ground.saving).toHaveText(SAVED);
  const other = new Playground(await context.newPage());
  await other.open();
  await other.tab("Sweep");
  await other.button("Remove").click();
  await expect(ground.saving).toContainText("Another tab has changed this draft");
  await expect.poll(() => storedFiles(page)).toBe(0);

  await ground.typeAfter("#[kernel]", " // Ours.");
  await expect(ground.saving).toHaveText(SAVED);
  await page.reload();
  await expect(ground.editor).toContainText("// Ours.");
  await expectTable(ground);
  await ground.example("saxpy, draft 1");
  await expect(ground.parameter("x")).toHaveValue("zeros(1)");
});

test("a tab deletes no version that it has not shown, and the other can keep what it does delete", async ({ ground, page, context }) => {
  page.on("dialog", (dialog) => dialog.accept());
  await loadTable(ground);
  const other = new Playground(await context.newPage());
  await other.open();
  await other.typeAfter("#[kernel]", " // Theirs.");
  await expect(ground.saving).toContainText("Another tab has changed");
  await ground.button("Delete draft").click();
  await expect(ground.alert).toContainText("it was not deleted");
  await expect(ground.editor).toContainText("// Theirs.");

  await ground.button("Delete draft").click();
  await expect.poll(() => storedFiles(page)).toBe(0);
  await other.button("Keep it").click();
  await expect(other.saving).toHaveText(SAVED);
  await other.page.reload();
  await expectTable(other);
});

test("with full storage nothing is called saved, or left without asking", async ({ ground, page }) => {
  await ground.write(HALVE);
  await page.evaluate(() => {
    for (let [size, count] = [2 ** 22, 0]; size >= 1; ) {
      try {
        localStorage.setItem(`${count++}`, "x".repeat(size));
      } catch {
        size /= 2;
      }
    }
  });
  await ground.typeAfter("#[kernel]", " // Not yet kept.");
  await ground.run();
  await expect(ground.saving).toContainText("Not saved");
  page.once("dialog", (dialog) => dialog.dismiss());
  await ground.example("dot");
  await expect(ground.editor).toContainText("// Not yet kept.");
  await expect(page.getByLabel("Example")).toHaveValue(/^work/);

  await page.evaluate(() => localStorage.removeItem("0"));
  await ground.button("Try again").click();
  await expect(ground.saving).toHaveText(SAVED);
  await page.reload();
  await expect(ground.editor).toContainText("// Not yet kept.");
});

test("a file that does not fit the storage is said to be unsaved, and is never replaced by the default", async ({ ground, page, context }) => {
  const session = await context.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: address().slice(0, -1), quotaSize: 1 });
  await page.reload();
  await ground.write(TOTAL);
  await ground.give("x", "long.csv", Array.from({ length: 400_000 }, (_, index) => Math.sin(index)).join("\n"));
  await expect(ground.saving).toContainText("long.csv is not saved");
  page.once("dialog", (dialog) => dialog.accept());
  await page.reload();
  await expect(ground.saving).toHaveText("This browser does not have long.csv.");
  await ground.run();
  await expect(ground.alert).toContainText("long.csv is not in this browser");
});

test("a shared draft comes back as itself, and a link to other work leaves the drafts alone", async ({ ground, page }) => {
  await ground.example("dot");
  await ground.button("Share").click();
  await expect(ground.alert).toContainText("opens only on this machine");
  const link = page.url();
  await ground.write(HALVE);
  await ground.button("Share").click();
  await page.reload();
  await expect(ground.saving).toHaveText(SAVED);
  await ground.set("widths", "arange(9)");
  await expect(page.getByRole("option", { name: /draft/ })).toHaveText(["Dot product, draft 1"]);

  await ground.open(link);
  await expect(ground.editor).toContainText("fn dot");
  await ground.write("// Another.");
  await ground.example("Dot product, draft 1");
  await expect(ground.parameter("widths")).toHaveValue("arange(9)");
});

test("a draft and a link of the first release open whole", async ({ ground, page }) => {
  const line = (await readFile("../tests/compatibility/links.txt", "utf8")).split("\n")[1];
  const [fragment, json] = [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)];
  await ground.open(`${address()}#${fragment}`);
  await expect(ground.parameter("x")).toHaveValue("arange(8)");
  await expect(page.locator(".about")).toContainText("its sender had ticked CPU, WebGPU");

  await ground.example("dot");
  await page.evaluate((draft) => localStorage.setItem("squall/work/1700000000000-0000abcd", draft), json);
  await page.reload();
  await ground.example("Halve");
  await expect(ground.editor).toContainText("// Ångström");
  await ground.run();
  expect(await ground.sum("x")).toBe(14);
});

test("another address says why it has no drafts", async ({ ground, page }) => {
  await ground.write(HALVE);
  await ground.open(address().replace("127.0.0.1", "localhost"));
  await expect(page.getByText(/keeps drafts apart by address.* not listed at localhost/)).toBeVisible();
});
