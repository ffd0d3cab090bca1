import { HALVE, expect, test } from "./page";

test.beforeEach(({ ground }) => ground.open());

test("an error is underlined as it is typed, and one click mends it", async ({ ground, page }) => {
  await ground.write(`// é🙂\n${HALVE.replace("widths[i] *=", "widht[i] *=")}`);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("widht");
  await expect(ground.button("Run")).toBeDisabled();
  await page.getByRole("button", { name: /widths/ }).and(page.locator(".problem button")).click();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(ground.output("widths").getByRole("cell")).toHaveText(["0.0", "0.5", "1.0", "1.5"]);
});

test("the prelude is completed and explained", async ({ ground, page }) => {
  await ground.write(HALVE);
  await expect(ground.parameter("widths")).toBeVisible();
  await ground.editor.getByText("parallel", { exact: true }).hover();
  await expect(page.locator(".cm-tooltip .term")).toContainText("fn parallel");
  await page.keyboard.type("workgr");
  await expect(page.getByRole("option", { name: "workgroups" })).toBeVisible();
  await page.keyboard.type(" x.sq");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText(["sqrt"]);
});

test("the fix for an index times a float converts the index", async ({ ground, page }) => {
  await ground.write(HALVE.replace("*= 0.5", "= i * widths[i] / 4.0"));
  await page.locator(".problem").getByRole("button", { name: "Convert it to `f32`" }).click();
  await expect(ground.editor).toContainText("= i as f32 * widths[i] / 4.0");
  await ground.run();
  await expect(ground.output("widths").getByRole("cell")).toHaveText(["0.0", "0.25", "1.0", "2.25"]);
});

test("Enter after a name starts a line, and takes a completion only once it is picked", async ({ ground, page }) => {
  await ground.write(`${HALVE}\n`);
  await expect(ground.parameter("widths")).toBeVisible();
  const names = ["let max", "let min", "let at", "z.re"];
  for (const name of names) {
    await page.keyboard.type(name, { delay: 30 });
    await expect(page.getByRole("listbox")).toBeVisible();
    // Until then, Enter would be ignored by any list.
    await page.waitForTimeout(150);
    await page.keyboard.press("Enter");
  }
  await page.keyboard.type("workgr");
  await expect(page.getByRole("option", { name: "workgroups" })).toBeVisible();
  await page.waitForTimeout(150);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  const lines = await ground.editor.locator(".cm-line").allTextContents();
  expect(lines.slice(-5).map((line) => line.trim())).toEqual([...names, "workgroups"]);
});

test("a module has a file of its own, with its own problems, history and code", async ({ ground, page }) => {
  const root = "mod terms;\n#[kernel]\nfn scale(#[input(arange(3))] x: &mut [f32]) {\n    for i in parallel(0..x.len()) { x[i] = terms::triple(i as f32); }\n}\n";
  await ground.drop({ "terms.rs": "\ufeffpub fn triple(x: f32) -> f32 {\r\n    3 * x\r\n}\r\n", "scale.rs": root });
  await expect(page.getByLabel("Draft name")).toHaveValue("scale.rs, draft 1");
  await ground.button("Make it a float").click();
  await expect(ground.button("terms.rs")).toHaveAttribute("aria-pressed", "true");
  await expect(ground.editor).toContainText("3.0 * x");
  await ground.tab("IR");
  await ground.editor.locator(".cm-line", { hasText: "3.0" }).hover();
  await expect(ground.panel.locator(".lit").first()).toBeVisible();

  await ground.drop({ "terms.rs": "pub fn triple(x: f32) -> f32 { x }" });
  await expect(ground.editor).toHaveText("pub fn triple(x: f32) -> f32 { x }");
  await ground.button("kernel.rs").click();
  await ground.button("terms.rs").click();
  await ground.editor.press("ControlOrMeta+z");
  await page.reload();
  await expect(ground.editor).toContainText("3.0 * x");
  await ground.run();
  expect(await ground.sum("x")).toBe(9);
});

test("the keyboard leaves the editor and walks the tabs", async ({ ground, page }) => {
  await expect(page.getByText("Escape and then Tab leaves the editor.")).toBeVisible();
  await ground.button("Run").press("Enter");
  await expect(ground.panel).toContainText("WebGPU agrees");
  await expect(ground.button("Run")).toBeFocused();
  await ground.editor.click();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(ground.editor).not.toBeFocused();
  await page.getByRole("tab", { name: "Results" }).press("ArrowLeft");
  await expect(page.getByRole("tab", { name: "Ops", selected: true })).toBeFocused();
});
