import { HALVE, expect, test } from "./page";

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [1360, 360]) {
    test(`every view is accessible and fits, ${colorScheme} at ${width} px`, async ({ ground, page }) => {
      const look = async (name: string) => {
        await page.screenshot({ path: test.info().outputPath(`${name}.png`), fullPage: true });
        expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
        await ground.expectAccessible();
      };
      await page.setViewportSize({ width, height: 860 });
      await page.emulateMedia({ colorScheme });
      await ground.open();
      await ground.example("bond_stretch");
      await ground.run();
      await expect(ground.row("CPU")).toBeInViewport();
      await expect(ground.button("Stop")).toBeInViewport();
      await look("results");
      for (const tab of ["Graph", "Checks", "Schedule", "WGSL"]) {
        await ground.tab(tab);
        await ground.editor.locator(".cm-line", { hasText: "sqrt" }).hover();
        await look(tab);
      }
      await ground.tab("Ops");
      await look("Ops");
      await ground.example("mandelbrot");
      await ground.set("size", "256");
      await ground.run();
      for (const view of ["Heat map", "Histogram", "Line"]) {
        await ground.button(view).click();
        await ground.output("steps").getByRole("img").scrollIntoViewIfNeeded();
        await look(view);
      }
      await ground.tab("Sweep");
      await page.getByLabel("to", { exact: true }).fill("256");
      await ground.run("Start sweep");
      await look("sweep");
      await ground.write(HALVE);
      await expect(ground.parameter("widths")).toBeVisible();
      await ground.write(HALVE.replace("0.5", "2"));
      await expect(ground.button("Go to line")).toBeVisible();
      await ground.tab("PTX");
      await ground.editor.press("ControlOrMeta+f");
      await ground.give("widths", "a table with a long name and no numbers.csv", "some,words");
      await expect(page.locator(".upload")).toContainText("it holds no numbers");
      await look("error");
    });
  }
}

test("a chosen theme overrides the system's, and lasts", async ({ ground, page }) => {
  await ground.open();
  await page.getByLabel("Theme").selectOption("dark");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a phone on its side has room to edit", async ({ ground, page }) => {
  await page.setViewportSize({ width: 915, height: 360 });
  await ground.open();
  expect((await page.locator(".editor").boundingBox()).height).toBeGreaterThanOrEqual(240);
});
